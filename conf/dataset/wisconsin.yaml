_target_: graph_al.data.readers.npz.PublishedNpz
name: wisconsin
folder: reserved
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data
file: wisconsin.npz
binary_features: false
min_class_size: null
sha256:
  wisconsin.npz: 2543c89838cfc75f737f7c4664cc1d097f8268602c20b2d1bd4f21407df9c074
