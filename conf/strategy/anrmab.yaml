defaults: [pagerank, _self_]

_target_: graph_al.strategies.anrmab.ANRMAB
arms: [entropy, centrality, density]
advice: percentile  # an arm's preference over the pool: one_hot, softmax, proportional or percentile
sharpness: 20  # the inverse temperature of the softmax advice, on percentiles
greedy: true  # take the likeliest node of the arms' mixture instead of sampling
density_on: representation  # or the outputs, as in AGE
reward: printed  # Eq. 6; or normalised to [0, 1]; or the newest answer alone, as a hit or a miss
reward_model: before  # judge the classifier before or after it learns the newest label
adapt: true
