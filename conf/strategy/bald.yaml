_target_: graph_al.strategies.bald.BALD
samples: 20  # passes with dropout, or draws from the posterior
