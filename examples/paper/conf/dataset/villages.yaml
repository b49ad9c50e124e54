# A generated graph, which only shows the form of the files. Scores on it mean nothing.
defaults: [files, _self_]

name: villages
edges: data/edges.csv
nodes: data/nodes.csv
label_column: trade
