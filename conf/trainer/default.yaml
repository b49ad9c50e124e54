_target_: graph_al.classifiers.trainer.Trainer
engine: auto  # compiled for the built-in networks; dgl forces torch, the reference
epochs_per_query: 4  # with just one, the classifier's uncertainty lags far behind its labels
final_epochs: 200
learning_rate: 0.01
weight_decay: 5.0e-4
feature_norm: l2  # scale each node's features to unit length: l1, l2 or none
centre_features: true
cutoff: best_f1  # for a multi-label task: where the expected micro-F1 is highest, or at half
device: cpu  # a torch device, such as cuda
restart: false  # after each query, train from the run's initial weights for final_epochs
patience: null  # end the final epochs after so many without a gain on the validation labels, which count as used
