defaults: [files, _self_]

name: cora_text
folder: cora_text
edges: edges.txt
nodes: nodes.csv
label_column: topic
