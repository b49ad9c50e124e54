defaults: [shared/transfer, _self_]

title: "DAG, Table 4: transfer from Cora and Citeseer"
notes:
  - >-
    Five labels per class. No label of a scored graph trains a policy or tunes AGE. Under every
    method the classifier trains four epochs after each query, which suits transfer better than one.
  - >-
    The Plus rows are our variants, which add a linear term, node features and a trial against random
    picks. The untrained policy is the paper's network at its initial weights.
datasets: [pubmed, coauthor_cs, cora_full]
variants:
  # One policy serves all three graphs.
  dag_joint: [strategy=dag_joint, &all "strategy.other_targets=[pubmed,coauthor_cs,cora_full]"]
  dag_distill: [strategy=dag_distill, *all]
  dag_untrained: [strategy=dag_joint, strategy.episodes=0, *all]
  dag_joint_plus: [strategy=dag_joint_plus, *all]
  dag_distill_plus: [strategy=dag_distill_plus, *all]
blocks: 3
published:
  random:
    pubmed: [[68.1, 5.6], [66.5, 7.0]]
    coauthor_cs: [[85.0, 3.0], [71.4, 6.2]]
    cora_full: [[46.3, 1.8], [33.8, 1.9]]
  entropy:
    pubmed: [[69.8, 4.4], [68.5, 5.6]]
    coauthor_cs: [[82.2, 4.5], [77.7, 5.9]]
    cora_full: [[47.1, 1.6], [33.1, 1.8]]
  degree:
    pubmed: [[69.0, 4.6], [67.3, 5.9]]
    coauthor_cs: [[68.4, 12.9], [46.3, 17.8]]
    cora_full: [[31.4, 9.1], [18.0, 9.0]]
  age_tuned:
    pubmed: [[74.7, 4.3], [72.8, 6.0]]
    coauthor_cs: [[88.1, 1.7], [80.6, 5.7]]
    cora_full: [[49.1, 1.4], [37.1, 1.7]]
  dag_joint:
    pubmed: [[75.6, 3.5], [71.6, 6.7]]
    coauthor_cs: [[88.9, 1.3], [83.9, 3.3]]
    cora_full: [[51.4, 1.2], [39.8, 1.3]]
  dag_distill:
    pubmed: [[76.4, 3.1], [73.3, 5.5]]
    coauthor_cs: [[89.3, 1.1], [85.6, 2.6]]
    cora_full: [[49.8, 1.3], [38.1, 1.4]]
