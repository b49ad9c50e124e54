defaults: [dag_single, shared/transfer, _self_]

_target_: graph_al.reinforce.dag_joint.DAGJoint
episodes: 2400
validate_every: 240
other_targets: []  # datasets or npz files that the policy is to meet later
