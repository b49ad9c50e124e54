defaults: [pagerank, shared/transfer, _self_]

_target_: graph_al.reinforce.age_tuned.AGETuned
grid: 5  # weights are multiples of 1 / grid
validation_runs: 10  # for each mixture, on each source graph
