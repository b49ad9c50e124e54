defaults: [shared/paper, _self_]

title: DiffusAL near its own protocol, 20 labels per class
notes:
  - >-
    The published figures are read from a plot, and come from the paper's own classifier on each
    graph's largest component. These use the whole graph and our diffusion classifier, which also
    works on diffused features.
methods: [random, diffusal]
classifiers: [diffusion]
runs: 20
common:
  budget: {per_class: 20}
published:
  diffusal:
    cora: [[83.5, null], &unstated [null, null]]
    citeseer: [[72.5, null], *unstated]
    pubmed: [[81.5, null], *unstated]
