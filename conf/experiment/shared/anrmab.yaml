# @package experiment
defaults: [paper, _self_]

methods:
  - anrmab_no_entropy
  - anrmab_no_centrality
  - anrmab_no_density
  - age
  - random
  - anrmab
  - anrmab_equal
  - anrmab_greedy
common: {protocol: {initial_per_class: 4}, budget: {per_class: 20}, curve_points: 17}
runs: 20
published_runs: 10
score: curve
rows: [method, metric]
columns: [dataset]
titles:
  random: GCN (random)
  anrmab_no_entropy: ANRMAB-entropy
  anrmab_no_centrality: ANRMAB-centrality
  anrmab_no_density: ANRMAB-density
  anrmab_equal: Equal weights
