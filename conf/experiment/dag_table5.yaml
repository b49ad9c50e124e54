defaults: [shared/paper, _self_]

title: "DAG, Table 5: the state's three ablations"
notes:
  - >-
    DAG-Single on Cora, with random vectors for the structure, or zeros for one of the other parts.
    Each cell rests on one policy; Table 2's blocks show how much policies differ.
datasets: [cora]
methods: [dag_single_no_history, dag_single_no_heuristic, dag_single_no_structure, dag_single]
claims: [[dag_single, dag_single_no_heuristic], [dag_single, dag_single_no_structure]]
rows: [metric]
columns: [method]
titles:
  dag_single_no_history: no historical
  dag_single_no_heuristic: no heuristic
  dag_single_no_structure: no structure
published:
  dag_single_no_history:
    cora: [[73.2, 2.4], [66.8, 5.0]]
  dag_single_no_heuristic:
    cora: [[70.7, 3.1], [62.9, 5.4]]
  dag_single_no_structure:
    cora: [[70.5, 2.1], [65.9, 3.5]]
  dag_single:
    cora: [[73.1, 2.5], [65.9, 5.0]]
