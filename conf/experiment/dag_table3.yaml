defaults: [shared/transfer, _self_]

title: "DAG, Table 3: transfer within PPI"
notes:
  - >-
    In each group of five graphs, two train the policy, one validates it and two are scored, at 20
    labels. The paper lists neither its groups nor its ten labels, so only the order of the methods
    can be compared.
  - >-
    The Plus rows are our variants, which add a linear term, node features and a trial against random
    picks. The untrained policy is the paper's network at its initial weights.
datasets: [ppi_0_4, ppi_5_9, ppi_10_14, ppi_15_19]
variants:
  ppi_0_4: [dataset=ppi, dataset.group=0]
  ppi_5_9: [dataset=ppi, dataset.group=1]
  ppi_10_14: [dataset=ppi, dataset.group=2]
  ppi_15_19: [dataset=ppi, dataset.group=3]
titles:
  ppi_0_4: 0-4
  ppi_5_9: 5-9
  ppi_10_14: 10-14
  ppi_15_19: 15-19
  ppi_rebuilt_0_4: Rebuilt 0-4
  ppi_rebuilt_5_9: Rebuilt 5-9
  ppi_rebuilt_10_14: Rebuilt 10-14
  ppi_rebuilt_15_19: Rebuilt 15-19
ranking_only: true
published:
  random:
    ppi_0_4: [[51.2, 3.4], [31.0, 6.0]]
    ppi_5_9: [[50.3, 5.8], [41.6, 7.0]]
    ppi_10_14: [[43.3, 6.4], [32.1, 7.8]]
    ppi_15_19: [[20.6, 7.2], [15.4, 5.5]]
  entropy:
    ppi_0_4: [[47.5, 3.7], [22.2, 6.5]]
    ppi_5_9: [[40.0, 9.8], [28.8, 9.1]]
    ppi_10_14: [[34.4, 7.7], [21.7, 7.9]]
    ppi_15_19: [[13.6, 7.5], [10.1, 5.3]]
  degree:
    ppi_0_4: [[49.5, 4.4], [26.2, 8.2]]
    ppi_5_9: [[46.1, 10.0], [35.8, 11.3]]
    ppi_10_14: [[39.6, 7.2], [25.2, 11.0]]
    ppi_15_19: [[21.1, 7.4], [13.8, 7.2]]
  age_tuned:
    ppi_0_4: [[53.0, 1.3], [41.4, 2.3]]
    ppi_5_9: [[55.6, 2.0], [51.2, 2.5]]
    ppi_10_14: [[48.7, 2.3], [42.6, 3.0]]
    ppi_15_19: [[32.0, 2.5], [28.0, 3.5]]
  dag_joint:
    ppi_0_4: [[53.1, 1.0], [42.0, 1.3]]
    ppi_5_9: [[56.6, 1.5], [52.9, 1.8]]
    ppi_10_14: [[49.4, 1.3], [43.5, 1.8]]
    ppi_15_19: [[34.5, 1.6], [31.6, 2.1]]
  dag_distill:
    ppi_0_4: [[53.2, 1.0], [42.1, 1.4]]
    ppi_5_9: [[56.7, 1.4], [53.1, 1.6]]
    ppi_10_14: [[49.7, 1.2], [43.6, 1.6]]
    ppi_15_19: [[34.2, 1.7], [31.3, 2.0]]
