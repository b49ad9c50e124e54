_target_: graph_al.strategies.dag.pretrained
greedy: true  # take the likeliest node instead of sampling
