"""Tests a labelling session and its review lists, without the web server."""

import pytest

from tests.town import TRUTH, first_labels, stored_labels, tell


@pytest.fixture
def session(project):
    tell(project, first_labels(45) | {"n7": "trade"}, annotator="a")
    with project.session() as session:
        yield session


def test_a_node_stays_assigned_until_it_is_answered(session):
    view = session.next_view("b")
    assert session.next_view("b").node == view.node != session.next_view("c").node
    assert view.suggested == (TRUTH[view.node],)
    assert {supporter.label for supporter in view.supporters} == {view.suggested}
    assert view.neighbours and all(neighbour.edges for neighbour in view.neighbours)

    session.answer(view.node, [], "b", new_class="law")
    assert stored_labels()[view.node] == "law"
    assert session.votes_of("b", view.node, None).current.node == ("", view.node)
    assert session.next_view("b").node != view.node


def test_a_ruling_takes_a_node_off_the_review_list(session):
    review = session.review
    (row,) = review.cases(1, None).rows
    assert (row.summary.node, row.reason, row.expected) == ("n7", "doubted", ("sport",))
    session.answer("n7", ["sport"], "r", role="reviewer")
    assert not review.cases(1, None).rows
    assert [summary.label for summary in review.search("n7", 1, None).rows[:2]] == [
        ("sport",),
        None,
    ]
    assert review.predictions("Arts", (0, 1), True, 1, None).total == 25
