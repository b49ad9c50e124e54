defaults: [shared/comparison, _self_]

_target_: graph_al.reproduce.comparison.FinishedSweep
title: The jobs of a sweep
folder: ???  # the output_dir of a sweep with -m, or a list of them

# Which to show, and in what order. An empty list shows all that the sweep has.
datasets: []
methods: []
classifiers: []
