_target_: graph_al.data.readers.airports.Airports
name: airports
url: https://github.com/leoribeiro/struc2vec/raw/master/graph
region: usa  # or brazil, europe
sha256:
  brazil-airports.edgelist: 896b7bd460ad2da9160888d99bc9099ffe8ed7de3e410833889ea393831bcaa7
  europe-airports.edgelist: bd202178d0d1253c15bd3c9a22cc2a25f630244bbef9060bc30adbf0a5e130f6
  labels-brazil-airports.txt: 8f9d19f10192fbaeb91dfb46dd7eae0fef28bfe1272d41ab96a4494a0d06785f
  labels-europe-airports.txt: 92bace031cc02937ac9629d6c69387458e5d5016a7dab98490fbf33e392cec4e
  labels-usa-airports.txt: d4062ff3b3a67c3ae72b581bb68228433223e35d6f0b2d41844d197ad3772195
  usa-airports.edgelist: c73fec3eef27ed6d6ef4d8dfa7fd1604b959601a38d399eeaa1f87e8d8d58fc0
