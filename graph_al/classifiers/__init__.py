"""The classifiers, which all meet the `Estimator` protocol of `base`."""
