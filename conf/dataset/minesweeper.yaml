_target_: graph_al.data.readers.npz.PublishedNpz
name: minesweeper
folder: reserved
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data
file: minesweeper.npz
binary_features: false
min_class_size: null
sha256:
  minesweeper.npz: e664c8dacf1e8ac466c2c09ed4b237bd2c5541f47a6eae9c6092cb87f16412b3
