defaults: [shared/paper, _self_]

title: AGE's schedule, settled on validation nodes
notes:
  - >-
    Five labels per class. The `basef` with the best mean micro-F1 here is the default, on every
    graph and in every table. Its authors take 0.995, and 0.9 on Citeseer.
methods: [age_500, age_800, age_900, age_950, age_995]
common: {protocol: {score_on: validation}}
variants:
  age_500: [strategy=age, strategy.basef=0.5]
  age_800: [strategy=age, strategy.basef=0.8]
  age_900: [strategy=age, strategy.basef=0.9]
  age_950: [strategy=age, strategy.basef=0.95]
  age_995: [strategy=age, strategy.basef=0.995]
titles:
  age_500: basef 0.5
  age_800: basef 0.8
  age_900: basef 0.9
  age_950: basef 0.95
  age_995: basef 0.995
