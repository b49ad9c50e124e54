_target_: graph_al.classifiers.gnn.gat.GAT
_partial_: true
hidden: 32  # over all heads
heads: 4
dropout: 0.5
