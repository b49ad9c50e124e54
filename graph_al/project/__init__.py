"""A labelling project: its history, its graph, and what the model makes of them."""
