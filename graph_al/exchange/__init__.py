"""A project's questions and predictions as files, and the answers that come back in them."""
