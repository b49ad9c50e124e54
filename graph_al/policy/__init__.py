"""Define learned query policies: their inputs, their scores and their files.

A `Policy` is of one of two types. One is the network of the DAG paper (Hu et al., 2019), in
`state`, `network` and `direct`, with structural features from `struc2vec`. The other is a learned
correction to look-ahead, in `correction`, `context` and `node_statistics`.
`graph_al.policy_training` trains both, and `graph_al.strategies.dag` applies them.
"""
