"""After any history, the project, its pages, its exports and a bare learner give one label."""

import re

import numpy as np
import pytest

from graph_al import ActiveLearner, Project
from graph_al.exchange.sheets import write_predictions
from tests.town import CLASSES, TRUTH, read_rows, write_town
from tests.web.support import served, visitor

NODES = list(TRUTH)[:40]


def create(classes=CLASSES, **options):
    write_town()
    return Project.create("p", edges="edges.csv", nodes="nodes.csv", classes=classes, **options)


def play_random_history(project, rng, multilabel):
    """Votes, wrong votes, skips, rulings, votes without a name and undos, on a few nodes."""
    for _ in range(14):
        if len(project.changes()) > 4 and rng.random() < 0.15:
            project.undo()
            continue
        nodes = rng.choice(NODES, rng.choice([3, 25]), replace=False).tolist()
        names = [TRUTH[node] if rng.random() < 0.7 else str(rng.choice(CLASSES)) for node in nodes]
        answers = [{name, str(rng.choice(CLASSES))} if multilabel else name for name in names]
        answers = [None if rng.random() < 0.1 else answer for answer in answers]
        annotator = rng.choice(["a", "b", "c", ""] if len(nodes) < 5 else ["a", "b", "c"])
        role = "reviewer" if len(nodes) < 5 and rng.random() < 0.5 else None
        project.tell(nodes, answers, annotator=annotator, role=role)


def labels_of_a_bare_learner(project, multilabel):
    state = project._store.state()
    learner = ActiveLearner(state.version.graph, CLASSES, multilabel=multilabel, trusted=["ruling"])
    for node, votes in state.label_votes.items():
        for vote in votes:
            answer = vote.answer if multilabel else vote.answer[0]
            learner.tell([node], [answer], annotator="ruling" if vote.is_ruling else vote.annotator)
    return {
        state.version.index.name_at(node): ";".join(label) if multilabel else label
        for node, label in learner.labels().items()
    }


def label_on_page(client, node):
    line = re.search(r"Label now: (.*)", client.get("/review/node", params={"node": node}).text)
    return ";".join(name for name in CLASSES if name in line[1])


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_every_front_gives_the_same_label(folder, seed, multilabel):
    project = create(multilabel=multilabel)
    play_random_history(project, np.random.default_rng(seed), multilabel)
    frame, status = project.predict(), project.status()
    delivered = frame[frame.source == "given"].set_index("node").label.to_dict()
    assert status.disputed >= 5
    assert delivered == labels_of_a_bare_learner(project, multilabel)
    for name, counts in status.classes.items():
        assert counts.labels == sum(name in label for label in delivered.values())
    write_predictions(project, "all.csv")
    rows = [row for row in read_rows("all.csv") if row["source"] == "given"]
    assert {row["node"]: row["label"] or "" for row in rows} == delivered
    with served(project) as address:
        client = visitor(address, "lead")
        assert {node: label_on_page(client, node) for node in delivered} == delivered


@pytest.mark.parametrize("count", [2, 3])
def test_the_model_settles_what_two_equally_reliable_annotators_dispute(folder, count):
    project = create(CLASSES[:count])
    nodes = [node for node, name in TRUTH.items() if name in CLASSES[:count]][:60]
    other = dict(zip(CLASSES, CLASSES[1:count] + CLASSES[:1], strict=False))
    for name, wrong in (("a", nodes[:4]), ("b", nodes[4:8])):
        answers = [other[TRUTH[node]] if node in wrong else TRUTH[node] for node in nodes]
        project.tell(nodes, answers, annotator=name)
    labels = project.predict().set_index("node").label
    assert labels[nodes].tolist() == [TRUTH[node] for node in nodes]
