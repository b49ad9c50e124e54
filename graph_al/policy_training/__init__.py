"""Training of query policies on labelled source graphs."""
