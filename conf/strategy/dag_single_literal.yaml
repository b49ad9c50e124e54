# The optimiser as the paper prints it. It does not learn.
defaults: [dag_single, _self_]

hidden: 128
reward: step
baseline: false
episodes_per_split: 1
optimiser: sgd
