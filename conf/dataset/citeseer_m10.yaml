defaults: [files, _self_]

name: citeseer_m10
folder: citeseer_m10
edges: edges.csv
nodes: nodes.csv
label_column: field
