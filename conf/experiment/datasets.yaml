defaults: [shared/stand_ins, _self_]

_target_: graph_al.reproduce.dataset_statistics.DatasetStatistics
title: "DAG, Table 1, and ANRMAB, Table 2: the datasets"
notes:
  - >-
    We count each pair of neighbours once, and no self-loops. DAG adds Citeseer's 124 self-loops and
    Pubmed's 3, gives Pubmed one node too many, and swaps the class counts of Coauthor-CS and
    Cora-Full. Its PPI row is the mean over 20 graphs. DGL's archive stores each edge in both
    directions, so a count of its links is about twice ours.
  - >-
    ANRMAB counts the lines of the original citation lists, where a pair can stand twice: Cora's
    5429 lines hold 5278 pairs. Its label rate is that of 20 labels per class.
labels_per_class: 20
dataset_settings:
  ppi:
    num_labels: 121
    roles:
      train: []
      validation: []
      test: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
statistics:
  DAG: [graphs, nodes, edges, edge density, features, classes]
  ANRMAB: [nodes, edges, classes, features, label rate]
published:
  DAG:
    cora: [1, 2708, 5278, 0.0014, 1433, 7]
    citeseer: [1, 3327, 4676, 0.0008, 3703, 6]
    pubmed: [1, 19718, 44327, 0.0002, 500, 3]
    coauthor_cs: [1, 18333, 81894, 0.0005, 6805, 67]
    cora_full: [1, 18707, 62421, 0.0004, 8710, 15]
    ppi: [20, 2245.3, 61318.4, 0.0248, 50, 121]
  ANRMAB:
    citeseer: [3327, 4732, 6, 3703, 0.036]
    cora: [2708, 5429, 7, 1433, 0.052]
    pubmed: [19717, 44338, 3, 500, 0.003]
