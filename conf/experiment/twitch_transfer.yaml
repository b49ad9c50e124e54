defaults: [shared/transfer, _self_]

title: The design of DAG's Table 3, on Twitch
notes:
  - >-
    ENGB and ES train the policy, FR validates it, and PTBR and RU are scored, at 20 labels. The
    paper has no such figures, and these do not stand in for PPI's.
  - >-
    The Plus rows are our variants, which add a linear term, node features and a trial against random
    picks. The untrained policy is the paper's network at its initial weights.
datasets: [twitch]
budgets: {twitch: [10]}
