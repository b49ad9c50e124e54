# @package experiment
defaults: [paper, _self_]

methods: [random, entropy, degree, age_tuned, dag_joint, dag_distill, dag_untrained,
          dag_joint_plus, dag_distill_plus]
variants:
  dag_untrained: [strategy=dag_joint, strategy.episodes=0]
common: {trainer: {epochs_per_query: 4}}  # as in a plain job
baselines: [random, degree, dag_untrained]
claims: [[dag_distill, dag_joint], [dag_distill, age_tuned], [dag_joint, age_tuned]]
