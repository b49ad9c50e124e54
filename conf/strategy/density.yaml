_target_: graph_al.strategies.density.Density
