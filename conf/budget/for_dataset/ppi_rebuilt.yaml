per_class: 2  # the paper's 20 labels, for ten classes
