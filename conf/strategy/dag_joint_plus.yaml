# Our variant, with a linear term, node features and a trial against random picks.
defaults: [dag_joint, shared/plus, _self_]
