defaults: [shared/paper, _self_]

title: What DAG leaves unstated, settled on validation nodes
notes:
  - >-
    Random picks on validation nodes, under several readings of the features' scaling and of the
    initial labels, against the paper's Random rows. The reading nearest to them is used throughout.
datasets: [cora, citeseer, pubmed, coauthor_cs]
methods: [random, random_l1, random_l1_uncentred, random_seeded, random_l1_seeded]
common: {protocol: {score_on: validation}}
variants:
  random_l1: [strategy=random, trainer.feature_norm=l1]
  random_l1_uncentred: [strategy=random, trainer.feature_norm=l1, trainer.centre_features=false]
  random_seeded: [strategy=random, protocol.initial_per_class=1]
  random_l1_seeded: [strategy=random, trainer.feature_norm=l1, protocol.initial_per_class=1]
titles:
  random: Unit length, centred (chosen)
  random_l1: Unit sum, centred
  random_l1_uncentred: Unit sum
  random_seeded: Unit length, centred, one initial label per class
  random_l1_seeded: Unit sum, centred, one initial label per class
published:
  random: &paper
    cora: [[66.5, 4.5], [58.2, 8.0]]
    citeseer: [[60.7, 5.9], [53.0, 6.5]]
    pubmed: [[68.1, 5.6], [66.5, 7.0]]
    coauthor_cs: [[85.0, 3.0], [71.4, 6.2]]
  random_l1: *paper
  random_l1_uncentred: *paper
  random_seeded: *paper
  random_l1_seeded: *paper
