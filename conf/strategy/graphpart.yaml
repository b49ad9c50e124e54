defaults: [featprop, _self_]

_target_: graph_al.strategies.graphpart.GraphPart
parts: 8  # that the communities are merged into
