defaults: [shared/paper, _self_]

title: "DAG, Table 2: single graphs"
notes:
  - >-
    Five labels per class. DAG-Single's policy is trained on the scored graph's own labels, all but
    the test nodes', so it uses far more labels than the other methods. The untrained policy is our
    control: it shows what the initial weights do without any learning.
methods: [random, entropy, degree, age, dag_single, dag_untrained]
variants:
  dag_untrained: [strategy=dag_single, strategy.episodes=0]
blocks: 3
claims: [[dag_single, age], [dag_single, entropy], [dag_single, degree], [dag_single, random]]
published:
  random:
    cora: [[66.5, 4.5], [58.2, 8.0]]
    citeseer: [[60.7, 5.9], [53.0, 6.5]]
    pubmed: [[68.1, 5.6], [66.5, 7.0]]
  entropy:
    cora: [[68.0, 3.6], [62.3, 5.8]]
    citeseer: [[62.4, 4.0], [56.2, 3.7]]
    pubmed: [[69.8, 4.4], [68.5, 5.6]]
  degree:
    cora: [[51.7, 9.2], [36.8, 13.4]]
    citeseer: [[47.2, 11.7], [38.3, 12.8]]
    pubmed: [[69.0, 4.6], [67.3, 5.9]]
  age:
    cora: [[71.8, 3.8], [67.4, 5.5]]
    citeseer: [[68.9, 2.5], [61.8, 2.5]]
    pubmed: [[74.7, 4.3], [72.8, 6.0]]
  dag_single:
    cora: [[73.2, 2.2], [66.9, 4.0]]
    citeseer: [[71.1, 2.0], [62.4, 2.7]]
    pubmed: [[79.1, 2.3], [78.0, 2.1]]
