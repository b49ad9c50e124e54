_target_: graph_al.strategies.random.Random
