# PPI's 24 graphs, rebuilt from the benchmark's sources. The archive cannot be downloaded.
defaults: [ppi, _self_]

name: ppi_rebuilt
url: null
