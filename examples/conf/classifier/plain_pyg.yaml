_target_: examples.plain_pyg.SmoothedGCN
hidden: 32
