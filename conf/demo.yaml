# `make run`: five strategies on the digits graph, with nothing to download.
defaults:
  - config
  - optional demo@strategy: ${strategy}
  - _self_

runs: 20

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      strategy: random,age,anrmab_greedy,dag_distill_plus,lookahead
