_target_: graph_al.data.readers.npz.Npz
path: null  # your file; results carry its stem as the dataset's name
