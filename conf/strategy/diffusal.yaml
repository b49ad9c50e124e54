_target_: graph_al.strategies.diffusal.DiffusAL
restarts: [0.05, 0.1, 0.2]  # of the personalised PageRanks that are summed
clusters_per_class: 2
