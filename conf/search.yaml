# A search over settings on validation nodes, by Optuna. It needs the `optuna` extra.
#   graph-al run --config-name search strategy=age "strategy.basef=interval(0.5,1)"
defaults:
  - config
  - override hydra/sweeper: optuna
  - _self_

objective: micro_f1  # or macro_f1
protocol:
  score_on: validation
curve_points: 1

hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 1  # trials at a time; with more, add hydra/launcher=joblib
    sampler:
      seed: 0
  hydra_logging:
    loggers:
      alembic: {level: WARNING}
