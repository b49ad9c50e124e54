"""The commands for labelling your own graph, and their store."""
