_target_: graph_al.classifiers.diffusion.Diffusion
directions: 64  # of the graph's smoothed features and structure; more for over 16 classes
