"""One module for each kind of figure; the files in `conf/experiment` name them."""
