"""Query strategies choose which nodes to label next; each module holds one method.

`base` defines the interface, `Strategy` and `View`. `clusters`, `criteria`, `one_shot` and
`sampling` hold what several methods share. Strategies that need training on source graphs are
trained by `graph_al.policy_training`.
"""
