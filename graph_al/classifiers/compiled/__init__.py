"""The numba engine that trains the two-layer GCN without torch."""
