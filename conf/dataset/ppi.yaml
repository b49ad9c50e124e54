_target_: graph_al.data.readers.ppi.PPI
name: ppi
url: https://data.dgl.ai/dataset
sha256:
  ppi.zip: 1f5b2b09ac0f897fa6aa1338c64ab75a5473674cbba89380120bede8cddb2a6a
path: null  # another archive in the same layout
group: 0  # which five graphs, in the order of their ids
roles: {train: [0, 1], validation: [2], test: [3, 4]}
num_labels: 10
label_seed: 0
