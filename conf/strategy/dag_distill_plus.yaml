# Our variant, with a linear term, node features and a trial against random picks.
defaults: [dag_distill, shared/plus, _self_]

# A faster network learns to tell the sources apart, which says nothing about a new graph.
distill_learning_rate: 0.0002
