# The labels are derived from the ratings on the edges, so this is not a benchmark.
defaults: [files, _self_]

_target_: graph_al.ingest.rating_labels.RatingThresholdLabels
name: bitcoin_otc
folder: bitcoin_otc
edges: soc-sign-bitcoinotc.csv
min_ratings: 3
max_mean: -3
