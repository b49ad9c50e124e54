defaults: [shared/anrmab, _self_]

title: "ANRMAB, Figure 3: t-SNE of the learned representations"
notes:
  - The last layer's activations in the first run of Table 3, at 20 labels per class.
datasets: [citeseer, cora, pubmed]
methods: [anrmab]
score: final
figure: {_target_: graph_al.reproduce.figures.representations.Representations, nodes: 4000}
