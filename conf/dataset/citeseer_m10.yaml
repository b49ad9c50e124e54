defaults: [files, _self_]

name: citeseer_m10
folder: citeseer_m10
edges: edges.csv
nodes: nodes.csv
label_column: field
embed: title  # null uses only the bag of words
describe:  # the files only number the fields; these names are model-labelled, from the titles
  - 0=agriculture
  - 1=archaeology
  - 2=biology
  - 3=computer science
  - 4=financial economics
  - 5=industrial engineering
  - 6=material science
  - 7=petroleum chemistry
  - 8=physics
  - 9=social science
