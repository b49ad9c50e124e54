defaults: [pagerank, _self_]

_target_: graph_al.strategies.age.AGE
basef: 0.95  # the lower, the sooner entropy and density count
weights: null  # fixed instead, as in {entropy: 0.2, centrality: 0.6, density: 0.2}
