_target_: examples.plain_dgl.PlainGCN
hidden: 32
