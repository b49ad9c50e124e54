_target_: graph_al.strategies.geem.GEEM
hops: 2  # of propagation
inverse_penalty: 1  # C of the logistic regression
candidates: 300  # pool nodes that are drawn and scored for each pick
witnesses: 500  # reference nodes, on which the expected error is estimated
