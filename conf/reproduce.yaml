defaults:
  - experiment: null
  - oracle: null  # for every job; null: as the experiment says
  - shared/hydra
  - override hydra/launcher: joblib
  - _self_

output_dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
quick: false  # a trial of a minute or so, whose scores mean nothing
dry_run: false  # only count the jobs, runs and trainings that are left to do
report_only: false  # run nothing, and report the cells that have ended, even while the others run
runs: null  # for each cell; null: as the experiment says
seed: 0
threads: 1  # for each job; the launcher runs one job for each core

# Changes to every job that has the setting, such as trainer.final_epochs=100.
dataset: {}
strategy: {}
classifier: {}
trainer: {}
budget: {}
protocol: {}
oracle: {}

# What quick=true changes, wherever the setting exists.
quick_experiment: {runs: 2, blocks: 1, figure: {nodes: 300}}
quick_jobs:
  trainer: {final_epochs: 20}
  strategy:
    episodes: 12
    validation_runs: 1
    trial_runs: 0
    grid: 1
    basefs: []
    struc2vec: {hops: 1, walks_per_node: 1, walk_length: 5}

hydra:
  sweep:
    subdir: ""
  job_logging:
    root:
      handlers: [file]
  hydra_logging:
    root:
      level: WARNING
  help:
    template: |
      Reproduce a table or a figure, and compare it with the published one. Or make your own.

        python -m graph_al.reproduce experiment=dag_table2 output_dir=table2
        python -m graph_al.reproduce experiment=dag_table4 quick=true
        python -m graph_al.reproduce --config-dir conf experiment=mine   (conf/experiment/mine.yaml)
        python -m graph_al.reproduce experiment=sweep experiment.folder=DIR   (of a -m sweep)

      Experiments:

      ${titles:experiment}

      Settings:

        output_dir=DIR              for table.csv, report.html, tables and figures
        quick=true                  a trial of a minute or so, whose scores mean nothing
        dry_run=true                only count the jobs, runs and trainings that are left to do
        report_only=true            run nothing, and report the cells that have ended
        runs=N seed=N threads=N     runs for each cell, the first seed, cores for each job
        experiment.datasets=[cora]  a part of the grid; likewise experiment.methods
        experiment.ours=[mine]      methods to highlight, and to test against all others
        trainer.final_epochs=N      a change to every job that has the setting; likewise any of
                                      dataset, classifier, strategy, budget, protocol and oracle
        oracle=NAME                 who answers in every job
        hydra/launcher=NAME         joblib (the default), basic, ray, submitit_local, submitit_slurm

      Finished jobs are kept in GRAPH_AL_CACHE, so the same command resumes a sweep.
