# PPI's 24 graphs, put together from the benchmark's sources. It has no address to download from.
defaults: [ppi, _self_]

name: ppi_rebuilt
url: null
