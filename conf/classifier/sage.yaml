_target_: graph_al.classifiers.gnn.sage.SAGE
_partial_: true
hidden: 32
dropout: 0.5
