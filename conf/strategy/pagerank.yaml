_target_: graph_al.strategies.pagerank.PageRank
damping: 0.85
