_target_: graph_al.data.readers.npz.PublishedNpz
name: actor
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data
file: actor.npz
binary_features: false
min_class_size: null
sha256:
  actor.npz: c350eef06b2c2a9bf8218be2b57cac6d4003d0922eb597a039e9123f75817816
