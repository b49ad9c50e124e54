defaults: [pagerank, shared/transfer, _self_]

_target_: graph_al.policy_training.age_tuned.AGETuned
grid: 5  # weights are multiples of 1 / grid
basefs: [0.5, 0.8, 0.9, 0.95, 0.995]  # schedules, tried beside the fixed weights
metric: mean_f1  # as for the policies; or micro_f1, macro_f1
validation_runs: 10  # for each candidate, on each source graph
