_target_: graph_al.simulation.oracles.truth.Truth
