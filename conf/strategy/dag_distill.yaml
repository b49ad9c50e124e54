defaults: [dag_joint, _self_]

_target_: graph_al.policy_training.dag_distill.DAGDistill
kl_weight: 1.0e-4
distill_learning_rate: 0.01  # of the universal policy
