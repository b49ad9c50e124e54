defaults: [shared/paper, _self_]

title: GRAIN (ball-D) under its own protocol, 20 labels per class
notes:
  - >-
    Its classifier: 128 hidden units, dropout 0.85 and learning rate 0.05; the authors' also has biases
    and drops input features. 500 validation labels, counted as hidden, choose the epochs: the best of
    all 400 in the paper, and of five lengths here, which costs about half a point.
methods: [random, grain]
runs: 20
common:
  budget: {per_class: 20}
  classifier: {hidden: 128, dropout: 0.85}
  trainer: {epochs_per_query: 0, learning_rate: 0.05, feature_norm: l1, centre_features: false}
  protocol: {early_stopping: [25, 50, 100, 200, 400]}
published:
  grain:
    cora: [[84.2, null], &unstated [null, null]]
    citeseer: [[74.2, null], *unstated]
    pubmed: [[81.8, null], *unstated]
