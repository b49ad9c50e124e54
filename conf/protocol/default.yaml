_target_: graph_al.data.splits.Protocol
test_size: 1000  # at most a fifth of the graph; Planetoid's own test nodes win
validation_size: 500  # at most a fifth; kept out of the pool
initial_per_class: 0
rare_share: null  # thin the smallest class to this share of the nodes, and merge the others
score_on: test  # validation, for choosing settings; open, for all nodes that got no answer
early_stopping: []  # final epochs to choose among, by the validation labels; these are counted
