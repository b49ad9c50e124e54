# @package experiment
# The papers' tables, and the other built-in ones, use these in place of a plain job's defaults.
defaults: [comparison, _self_]

common:
  trainer: {epochs_per_query: 1}  # as AGE has it
  curve_points: 1
runs: 50
correction: none  # a paper's claims were made beforehand, and each is tested on its own
curves: false
