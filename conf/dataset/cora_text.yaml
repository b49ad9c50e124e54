defaults: [files, _self_]

name: cora_text
folder: cora_text
edges: edges.txt
nodes: nodes.csv
label_column: topic
embed: abstract  # null uses only the bag of words
describe:  # the files only number the topics; these names are model-labelled, from the abstracts
  - 0=neural networks
  - 1=reinforcement learning
  - 2=probabilistic methods
  - 3=learning theory
  - 4=genetic algorithms
  - 5=case-based reasoning
  - 6=rule learning
