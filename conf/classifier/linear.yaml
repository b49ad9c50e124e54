_target_: graph_al.classifiers.linear.Linear
inverse_penalty: 3  # C of the logistic regression
