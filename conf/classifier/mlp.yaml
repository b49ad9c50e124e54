_target_: graph_al.classifiers.gnn.mlp.MLP
_partial_: true
hidden: 64
dropout: 0.5
