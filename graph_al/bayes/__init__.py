"""A Bayesian linear model on diffused features, behind `lookahead` and `diffusion`."""
