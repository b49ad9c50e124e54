_target_: graph_al.data.readers.digits.Digits
neighbours: 5
