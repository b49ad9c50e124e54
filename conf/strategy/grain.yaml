_target_: graph_al.strategies.grain.Grain
radius: 0.05  # of a ball, as a share of the largest distance
