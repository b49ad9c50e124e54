_target_: graph_al.data.splits.Budget
per_class: 5  # the total number of labels, initial ones included, is this times the classes
total: null  # the total as a number; overrides per_class when set
batch: 1  # nodes per query
