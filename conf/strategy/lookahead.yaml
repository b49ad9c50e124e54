_target_: graph_al.strategies.lookahead.Lookahead
candidates: 1000  # pool nodes that are drawn and scored at each query
witnesses: 1000  # reference nodes: a sample that stands for the whole graph
directions: 64  # principal components that the linear model keeps; a query's cost is quadratic in them
