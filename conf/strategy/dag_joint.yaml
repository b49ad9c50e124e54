defaults: [dag_single, shared/transfer, _self_]

_target_: graph_al.policy_training.dag_joint.DAGJoint
episodes: 2400
validate_every: 240
other_targets: []  # datasets or npz files that the policy is to be applied to later
metric: mean_f1
checkpoint: mean
