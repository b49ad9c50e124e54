defaults: [shared/anrmab, _self_]

title: "ANRMAB, Table 3: means over the learning curve"
notes:
  - >-
    From 4 to 20 labels per class, scored at each whole number per class. Equal weights is our
    control: ANRMAB without the bandit's update. ANRMAB-Greedy is our variant, which takes the
    likeliest node where the paper samples.
datasets: [citeseer, cora, pubmed]
claims:
  - [anrmab, anrmab_no_entropy]
  - [anrmab, anrmab_no_centrality]
  - [anrmab, anrmab_no_density]
  - [anrmab, age]
  - [anrmab, random]
  - [anrmab, anrmab_equal]  # implied: the bandit is said to be the cause of the gain
published:
  anrmab_no_entropy:
    citeseer: [[65.0701, null], [58.6792, null]]
    cora: [[72.8204, null], [69.7020, null]]
    pubmed: [[74.7122, null], [71.7181, null]]
  anrmab_no_centrality:
    citeseer: [[64.7959, null], [59.1749, null]]
    cora: [[78.7062, null], [76.2886, null]]
    pubmed: [[71.6714, null], [70.2872, null]]
  anrmab_no_density:
    citeseer: [[65.7485, null], [60.6507, null]]
    cora: [[77.7336, null], [75.7604, null]]
    pubmed: [[73.7939, null], [73.1998, null]]
  age:
    citeseer: [[66.4701, null], [62.2396, null]]
    cora: [[78.0230, null], [76.1466, null]]
    pubmed: [[74.4755, null], [73.8930, null]]
  random:
    citeseer: [[57.6680, null], [49.5945, null]]
    cora: [[76.5398, null], [73.8703, null]]
    pubmed: [[72.4490, null], [71.9348, null]]
  anrmab:
    citeseer: [[69.2052, null], [63.2939, null]]
    cora: [[80.2168, null], [77.9796, null]]
    pubmed: [[77.1082, null], [76.6087, null]]
