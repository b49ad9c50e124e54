"""Steps from a graph's raw features and edges to a model's inputs."""
