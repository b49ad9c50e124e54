# Generated graphs, for demonstrations and tests. Scores on them are not benchmark results.
_target_: graph_al.data.readers.sbm.SBM
nodes: 1000
classes: 6
features: 32
mean_degree: 6
homophily: 0.75
noise: 3.0
seed: 0
roles: {train: [0, 1], validation: [2], test: [3, 4]}
