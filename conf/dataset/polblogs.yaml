# There is no download in this layout, so the files must already be in the data folder.
_target_: graph_al.data.readers.npz.PublishedNpz
name: polblogs
folder: reserved
url: null
file: polblogs.npz
binary_features: false
min_class_size: null
sha256: {}
