"""Query strategies: one method per module, on the interface in `base`."""
