_target_: graph_al.strategies.coreset.Coreset
