# @package experiment
defaults: [comparison, _self_]

methods: [random, entropy, degree, age_tuned, dag_joint, dag_distill]
claims: [[dag_distill, dag_joint], [dag_distill, age_tuned], [dag_joint, age_tuned]]
