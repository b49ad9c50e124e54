_target_: graph_al.strategies.margin.Margin
