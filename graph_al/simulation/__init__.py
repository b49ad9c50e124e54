"""Simulated active learning, in which an oracle answers from the true labels."""
