defaults: [pagerank, _self_]

_target_: graph_al.strategies.anrmab.ANRMAB
arms: [entropy, centrality, density]
advice: softmax  # an arm's preference over the pool: one_hot, softmax or proportional
sharpness: 20  # of softmax, on percentiles
reward_model: before  # judge the classifier before or after it learns the newest label
adapt: true
