# It has no address in this layout, so the data folder has to hold it.
_target_: graph_al.data.readers.npz.PublishedNpz
name: uai
folder: reserved
url: null
file: uai.npz
binary_features: false
min_class_size: null
sha256: {}
