defaults: [dag_joint, _self_]

_target_: graph_al.policy_training.dag_distill.DAGDistill
kl_weight: 1.0e-4
# Of the universal policy's network. A faster one learns to tell the sources apart, which says
# nothing about a new graph.
distill_learning_rate: 0.0002
