defaults: [shared/anrmab, _self_]

title: ANRMAB's six readings, on validation nodes
notes:
  - >-
    The paper defines neither the query matrix Q nor whether Eq. 6 judges the classifier before or
    after it learns the newest label. The reading with the best mean micro-F1 here is the default.
methods:
  - anrmab_one_hot_before
  - anrmab_one_hot_after
  - anrmab_softmax_before
  - anrmab_softmax_after
  - anrmab_proportional_before
  - anrmab_proportional_after
common: {protocol: {score_on: validation}, curve_points: 5}
rows: [method]
columns: [dataset, metric]
variants:
  anrmab_one_hot_before:
    [strategy=anrmab, strategy.advice=one_hot, strategy.reward_model=before]
  anrmab_one_hot_after:
    [strategy=anrmab, strategy.advice=one_hot, strategy.reward_model=after]
  anrmab_softmax_before:
    [strategy=anrmab, strategy.advice=softmax, strategy.reward_model=before]
  anrmab_softmax_after:
    [strategy=anrmab, strategy.advice=softmax, strategy.reward_model=after]
  anrmab_proportional_before:
    [strategy=anrmab, strategy.advice=proportional, strategy.reward_model=before]
  anrmab_proportional_after:
    [strategy=anrmab, strategy.advice=proportional, strategy.reward_model=after]
