_target_: graph_al.strategies.entropy.Entropy
