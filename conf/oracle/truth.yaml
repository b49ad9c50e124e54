_target_: graph_al.oracles.truth.Truth
