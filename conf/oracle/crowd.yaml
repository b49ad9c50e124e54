_target_: graph_al.simulation.oracles.crowd.Crowd
error_rates: [0, 0, 0.6]  # one for each annotator; the learner is told who answered
ask_again: false  # whether it may spend labels on a second vote for a node whose label is uncertain
