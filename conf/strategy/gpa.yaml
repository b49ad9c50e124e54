defaults: [shared/transfer, _self_]

_target_: graph_al.policy_training.gpa.GPATraining
hidden: 8
episodes: 2400  # over all source graphs, rounded up to whole updates
episodes_per_split: 5
learning_rate: 0.01
baseline_rate: 0.05  # of each source's moving average of the scores
final_epochs: 35  # the classifier's, at the end of an episode
validate_every: 240  # episodes; the best checkpoint on the sources' validation nodes is kept
validation_runs: 6
