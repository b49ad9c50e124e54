"""The loop from Python, on Zachary's karate club (1977): `python examples/ask_and_tell.py`."""

import networkx as nx

from graph_al import ActiveLearner, Graph

club = nx.karate_club_graph()
side_of = dict(club.nodes(data="club"))  # stands in for the person who answers

graph = Graph.from_networkx(club)
learner = ActiveLearner(graph, classes=["Mr. Hi", "Officer"], seed=0)
for _ in range(4):
    members = learner.ask(2)
    learner.tell(members, [side_of[member] for member in members])

predicted = dict(zip(graph.node_ids, learner.predict(), strict=True))
right = sum(predicted[member] == side_of[member] for member in club)
print(f"8 answers put {right} of {len(club)} members on the right side.")
