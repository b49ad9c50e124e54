defaults: [shared/comparison, _self_]

title: GRAIN (ball-D) under its own protocol, 20 labels per class
notes:
  - >-
    The classifier's epochs are chosen by 500 validation labels, which are counted as hidden. The
    paper takes the best of all 400 epochs; here it is the best of five lengths.
methods: [random, grain]
runs: 20
common:
  budget: {per_class: 20}
  trainer: {epochs_per_query: 0}
  protocol: {early_stopping: [25, 50, 100, 200, 400]}
published:
  grain:
    cora: [[84.2, null], &unstated [null, null]]
    citeseer: [[74.2, null], *unstated]
    pubmed: [[81.8, null], *unstated]
