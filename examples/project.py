"""A labelling project on Zachary's karate club (1977): `python examples/project.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx

from graph_al import Project

club = nx.karate_club_graph()
side_of = dict(club.nodes(data="club"))  # stands in for the person who answers

with TemporaryDirectory() as scratch:
    folder = Path(scratch, "karate")
    Project.create(folder, edges=nx.to_pandas_edgelist(club), classes=["Mr. Hi", "Officer"])

    project = Project.open(folder)  # as any later script would, or `graph-al label`
    for _ in range(2):
        members = project.ask(4)
        project.tell(members, [side_of[member] for member in members])

    club.add_edge("newcomer", 0)
    updated = project.update(edges=nx.to_pandas_edgelist(club))
    predicted = project.predict().set_index("node").label
    status = project.status()

right = sum(predicted[member] == side for member, side in side_of.items())
print(f"{status.labelled} answers put {right} of {len(side_of)} members on the right side.")
print(f"{updated.added} joined, and should side with {predicted['newcomer']}.")
