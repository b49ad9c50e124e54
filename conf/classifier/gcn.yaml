_target_: graph_al.classifiers.gcn.GCN
_partial_: true
hidden: 32
dropout: 0.5
