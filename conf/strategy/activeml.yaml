# Needs the extra activeml.
_target_: graph_al.strategies.activeml.ActiveML
method: UncertaintySampling  # a class of skactiveml.pool
options: {}  # for its constructor, as in +strategy.options.method=entropy
candidates: 2000  # pool nodes that are drawn and offered at each query
