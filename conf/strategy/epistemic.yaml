_target_: graph_al.strategies.epistemic.Epistemic
candidates: 5000  # the most pool nodes that a query pseudo-labels and scores
