# `make pretrained`: the policy that `strategy=dag_pretrained` applies.
defaults:
  - config
  - override strategy: dag_joint
  - _self_

strategy:
  sources: [cora, citeseer]
  state:
    heuristic: lookahead
    structure: rings
  direct_gain: 0
  learning_rate: 0.01
  metric: micro_f1
  final_epochs: 50
  checkpoint: best
  trial_runs: 0

protocol:
  score_on: validation
