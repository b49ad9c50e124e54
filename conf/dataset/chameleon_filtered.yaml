_target_: graph_al.data.readers.npz.PublishedNpz
name: chameleon_filtered
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data
file: chameleon_filtered.npz
binary_features: false
min_class_size: null
sha256:
  chameleon_filtered.npz: bf46f07e1fb5249280447e5fe3100f3e82fc4b93ad1e13ffcfdec924b6ac0bb5
