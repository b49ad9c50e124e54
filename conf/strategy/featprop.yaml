_target_: graph_al.strategies.featprop.FeatProp
hops: 2  # of propagation
