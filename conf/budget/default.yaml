_target_: graph_al.data.splits.Budget
per_class: 5  # labels in all, per class, initial ones included
total: null  # wins over per_class when set
batch: 1  # nodes per query
