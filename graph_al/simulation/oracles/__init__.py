"""The oracles that answer in a simulation."""
