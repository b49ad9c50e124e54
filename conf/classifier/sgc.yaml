_target_: graph_al.classifiers.sgc.SGC
_partial_: true
hops: 2
