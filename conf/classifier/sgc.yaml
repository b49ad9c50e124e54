_target_: graph_al.classifiers.gnn.sgc.SGC
_partial_: true
hops: 2
