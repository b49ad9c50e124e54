_target_: graph_al.data.readers.pcg.PCG
name: pcg
url: https://github.com/Tianqi-py/MLGNC/raw/main/data/pcg_removed_isolated_nodes
sha256:
  edges_undir.csv: 43bd76942bb327f5bb76172987831915a405c4d68b84918a77b29212d5a725d2
  features.csv: 75565f7c8ff4687ee2bcd6e387291a8a69858a9207b789f36ab5eb953c5ce3a3
  labels.csv: 6e13687788b68a667fc0c2ef8a28504cfe6dd454f6202d2176a863eb28874005
