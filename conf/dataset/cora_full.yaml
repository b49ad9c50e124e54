_target_: graph_al.data.readers.npz.PublishedNpz
name: cora_full
url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz
file: cora_full.npz
binary_features: true
min_class_size: 51  # leaves 67 of the 70 classes
sha256: {}
