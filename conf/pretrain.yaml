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

protocol:
  score_on: validation
