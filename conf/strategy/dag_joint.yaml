defaults: [dag_single, shared/transfer, _self_]

_target_: graph_al.policy_training.dag_joint.DAGJoint
episodes: 2400
validate_every: 240
validation_runs: 6  # only for the log, as the mean checkpoint needs no choice
other_targets: []  # datasets or npz files that the policy is to be applied to later
metric: mean_f1
checkpoint: mean
