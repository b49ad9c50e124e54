_target_: graph_al.data.readers.npz.Npz
path: null  # your file; its stem is the dataset's name in the results
split: null  # which of the file's splits to use, from 0; a file's only split is used by default
multilabel: null  # by default one-hot rows are classes, and any other 0/1 matrix is multi-label
