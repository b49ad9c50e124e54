"""Turn a graph's raw features and edges into a model's inputs, with `fit` and `transform`."""
