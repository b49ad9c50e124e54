# Our variant, which takes the node with the highest weighted sum of the arms' percentiles.
defaults: [anrmab, _self_]

advice: percentile
greedy: true
