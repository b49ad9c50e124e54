_target_: graph_al.strategies.geem.GEEM
hops: 2  # of propagation
inverse_penalty: 1  # C of the logistic regression
candidates: 300  # pool nodes that each query weighs
witnesses: 500  # nodes on which the risk is estimated
