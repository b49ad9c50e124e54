_target_: examples.gin.GIN
_partial_: true  # graph_al supplies the numbers of features and classes
hidden: 32
