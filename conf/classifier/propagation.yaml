_target_: graph_al.classifiers.propagation.Propagation
restart: 0.1
steps: 20
