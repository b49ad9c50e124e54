"""One reader per file format; the files in `conf/dataset` name them."""
