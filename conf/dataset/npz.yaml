_target_: graph_al.data.readers.npz.Npz
path: null  # your file; results carry its stem as the dataset's name
split: null  # which of the file's several splits to honour, from 0; a lone one is honoured anyway
multilabel: null  # by default one-hot rows are classes, and any other 0/1 matrix is several labels
