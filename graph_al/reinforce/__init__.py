"""How a strategy is learned from labelled source graphs."""
