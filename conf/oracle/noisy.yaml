_target_: graph_al.simulation.oracles.noisy.Noisy
error_rate: 0.2  # the share of the nodes that get a wrong answer
