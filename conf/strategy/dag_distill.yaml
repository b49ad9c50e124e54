defaults: [dag_joint, _self_]

_target_: graph_al.reinforce.dag_distill.DAGDistill
kl_weight: 1.0e-4
distill_learning_rate: 0.002  # the universal policy's
