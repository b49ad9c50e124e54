# A labelled graph from the files that `graph-al label init` takes, with its options.
_target_: graph_al.ingest.dataset.Files
name: null  # by default the folder of the first file
folder: null  # a folder of the data root to look in, instead of paths

edges: null  # each a file, or a list of files
nodes: null
features: null
spec: null
database: null  # a SQLite file, or an address without its password; needs a table as the target

label_column: null
missing_label: null
classes: null
multilabel: false
split_column: null  # by default one called split, or train_mask, val_mask and test_mask

ends: null
target: null
only: null

id_column: null
column_type: null  # such as ['zip=category'], or a map from columns to types
list_separator: null
text_column: null
ignore_column: null
embed: null
embed_model: null
describe: null
feature_kind: null
edge_columns: null
weight_column: null
type_column: null
edge_format: null
undirected: false
delimiter: null
encoding: null
header: null
