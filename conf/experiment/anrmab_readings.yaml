defaults: [shared/anrmab, _self_]

title: ANRMAB's readings, on validation nodes
notes:
  - >-
    The paper defines neither the query matrix Q nor whether Eq. 6 judges the classifier before or
    after it learns the newest label. The first six rows cross these, and the next three change the
    reward of softmax advice. All nine sample their picks. The last three take the likeliest node,
    and so are not the paper's method.
methods:
  - anrmab_one_hot_before
  - anrmab_one_hot_after
  - anrmab_softmax_before
  - anrmab_softmax_after
  - anrmab_proportional_before
  - anrmab_proportional_after
  - anrmab_softmax_normalised
  - anrmab_softmax_hit
  - anrmab_softmax_miss
  - anrmab_softmax_greedy
  - anrmab_percentile_greedy
  - anrmab_percentile_greedy_outputs
common: {protocol: {score_on: validation}, curve_points: 5}
rows: [method]
columns: [dataset, metric]
variants:
  anrmab_one_hot_before: [strategy=anrmab, &one_hot strategy.advice=one_hot]
  anrmab_one_hot_after: [strategy=anrmab, *one_hot, &after strategy.reward_model=after]
  anrmab_softmax_before: [strategy=anrmab, &softmax strategy.advice=softmax]
  anrmab_softmax_after: [strategy=anrmab, *softmax, *after]
  anrmab_proportional_before: [strategy=anrmab, &shares strategy.advice=proportional]
  anrmab_proportional_after: [strategy=anrmab, *shares, *after]
  anrmab_softmax_normalised: [strategy=anrmab, *softmax, strategy.reward=normalised]
  anrmab_softmax_hit: [strategy=anrmab, *softmax, strategy.reward=hit]
  anrmab_softmax_miss: [strategy=anrmab, *softmax, strategy.reward=miss]
  anrmab_softmax_greedy: [strategy=anrmab_greedy, *softmax]
  anrmab_percentile_greedy: [strategy=anrmab_greedy]
  anrmab_percentile_greedy_outputs: [strategy=anrmab_greedy, strategy.density_on=outputs]
