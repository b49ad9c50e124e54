# @package strategy
sources: null  # dataset names or npz files; by default a family's own training graphs
fallback_sources: [cora, citeseer]  # outside a family; the scored graph is left out
