"""Oracles answer the queries of a simulation: truthfully, with noise, or as a crowd."""
