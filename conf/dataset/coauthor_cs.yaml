_target_: graph_al.data.readers.npz.PublishedNpz
name: coauthor_cs
url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz
file: ms_academic_cs.npz
binary_features: true
min_class_size: null
sha256: {}
