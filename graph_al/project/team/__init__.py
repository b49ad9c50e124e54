"""Coordinates several annotators: their assignments, invitations and agreement."""
