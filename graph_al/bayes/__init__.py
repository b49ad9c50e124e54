"""The Bayesian model that `lookahead` and `diffusion` share, and its acquisition function.

`docs/methods/lookahead.md` derives it. Shapes are written with n for the given nodes, C for the
classes, D for the channels' columns, K for the linear model's, and F for the reduced features.
"""
