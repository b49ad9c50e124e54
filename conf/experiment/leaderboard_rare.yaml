defaults: [leaderboard_noisy, _self_]

title: The leading methods under a rare class
notes:
  - >-
    The leaderboard's columns, with goal=balanced, for 100 and 200 labels in batches of ten. Scores are
    on all nodes that got no answer. The constant prediction never names the rare class.
datasets: [pubmed, cora_ml, actor, airports, digits, uai, polblogs, minesweeper]
per_class: [50, 100]
metrics: [macro_f1]
common:
  oracle: truth
  goal: balanced
  budget: {batch: 10}
  protocol: {rare_share: 0.02, score_on: open, test_size: 1, validation_size: 1}
