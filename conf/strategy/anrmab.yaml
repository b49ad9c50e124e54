defaults: [pagerank, _self_]

_target_: graph_al.strategies.anrmab.ANRMAB
arms: [entropy, centrality, density]
advice: softmax  # an arm's preference over the pool: one_hot, softmax, proportional or percentile
sharpness: 20  # the inverse temperature of the softmax advice, on percentiles
greedy: false  # true takes the likeliest node of the arms' mixture, where the paper samples
density_on: representation  # or the outputs, as in AGE
reward: printed  # Eq. 6; or normalised to [0, 1]; or the newest answer alone, as a hit or a miss
reward_model: before  # judge the classifier before or after it learns the newest label
adapt: true
