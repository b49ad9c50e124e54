defaults: [shared/anrmab, _self_]

title: What ANRMAB leaves unstated, settled on validation nodes
notes:
  - Random picks on validation nodes, by the features' scaling, against the paper's GCN row.
methods: [random, random_l1, random_l1_uncentred]
common: {protocol: {score_on: validation}, curve_points: 5}
rows: [method]
columns: [dataset, metric]
variants:
  random_l1: [strategy=random, trainer.feature_norm=l1]
  random_l1_uncentred: [strategy=random, trainer.feature_norm=l1, trainer.centre_features=false]
titles:
  random: Unit length, centred (chosen)
  random_l1: Unit sum, centred
  random_l1_uncentred: Unit sum
published:
  random: &paper
    cora: [[76.5398, null], [73.8703, null]]
    citeseer: [[57.6680, null], [49.5945, null]]
    pubmed: [[72.4490, null], [71.9348, null]]
  random_l1: *paper
  random_l1_uncentred: *paper
