defaults: [shared/paper, _self_]

title: GPA under its own protocol, 5 labels per class
notes:
  - >-
    Its classifier: 64 hidden units, dropout 0.2, learning rate 0.03, one epoch after each query and
    35 at the end. Pubmed's policy is trained on Cora and Citeseer, and each of theirs on the other.
    The paper draws test nodes at random; these are Planetoid's.
methods: [random, gpa]
blocks: 3  # on Pubmed, policies from different seeds differ by several points
common:
  classifier: {hidden: 64, dropout: 0.2}
  trainer: {learning_rate: 0.03, final_epochs: 35}
published:
  gpa:
    cora: [[73.4, null], &unstated [null, null]]
    citeseer: [[65.8, null], *unstated]
    pubmed: [[77.4, null], *unstated]
