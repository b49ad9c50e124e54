_target_: graph_al.strategies.lookahead.Lookahead
candidates: 1000  # pool nodes that each query weighs
witnesses: 1000  # nodes that stand for the graph
directions: 64  # of the embedding that the model keeps; a query's cost is quadratic in them
