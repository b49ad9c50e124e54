defaults: [dag_single, shared/transfer, _self_]

_target_: graph_al.policy_training.dag_joint.DAGJoint
episodes: 2400
validate_every: 240
other_targets: []  # datasets or npz files that the policy is to be applied to later

# What transfer needs beyond the paper: docs/results.md gives the reasons.
direct_gain: 50
max_attributes: 128
learning_rate: 0.002
metric: mean_f1
final_epochs: 100
checkpoint: mean
trial_runs: 30
