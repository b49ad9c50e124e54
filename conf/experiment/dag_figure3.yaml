defaults: [shared/transfer, _self_]

title: "DAG, Figure 3: what DAG-Distill picks on Cora"
notes:
  - >-
    The picks of the first run. A scored graph is never its own source, so this policy is trained on
    Citeseer alone, where the paper's is trained on Cora too.
datasets: [cora]
methods: [dag_distill]
baselines: []
claims: []
figure: {_target_: graph_al.reproduce.figures.case_study.CaseStudy, columns: 7}
