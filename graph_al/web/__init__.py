"""This package serves the browser interface, a thin layer over a `LabellingSession`."""
