_target_: graph_al.classifiers.constant.Constant
