"""Runs planned jobs through a Hydra launcher, in an order that keeps the workers busy."""
