_target_: graph_al.data.readers.npz.PublishedNpz
name: cora_ml
url: https://github.com/abojchevski/graph2gauss/raw/master/data
file: cora_ml.npz
binary_features: false
min_class_size: null
sha256: {}
