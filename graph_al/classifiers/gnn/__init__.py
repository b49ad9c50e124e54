"""Graph neural networks as torch modules, and their training by autograd."""
