"""Provides the numba kernels that the compiled GCN, features, policies and strategies share."""
