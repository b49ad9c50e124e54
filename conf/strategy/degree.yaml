_target_: graph_al.strategies.degree.Degree
