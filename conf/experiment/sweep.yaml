defaults: [shared/comparison, _self_]

_target_: graph_al.reproduce.comparison.Sweep
title: The jobs of a sweep
folder: ???  # the output_dir of a sweep with -m, or a list of them

# All that the sweep has, or else these, in this order.
datasets: []
methods: []
classifiers: []
