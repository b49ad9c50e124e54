import pytest
from sklearn.metrics import f1_score

from graph_al.project.reports.class_quality import ClassCount, Quality, rank_classes, score_classes
from tests.town import CLASSES, TRUTH, first_labels, predicted_labels, tell


def test_scores_and_confusions():
    true, predicted = "aaaabbbcc", "aabbbbccc"
    scores = score_classes(zip(true, predicted, strict=True))
    expected = f1_score([*true], [*predicted], average=None)
    assert [scores[name].f1 for name in "abc"] == pytest.approx(expected)
    assert [scores[name].confused_with for name in "abc"] == ["b", "a", "b"]


def test_with_several_classes_a_confusion_is_one_missed_and_one_added():
    scores = score_classes([("ab", "ac"), ("ad", "a"), ("", "")])
    assert scores["a"] == Quality(1, 2, None) and scores["d"] == Quality(0, 1, None)
    assert scores["b"] == Quality(0, 1, "c")


@pytest.mark.parametrize(
    ("labels", "audited_nodes", "use_audit", "weakest", "basis"),
    [
        (9, 5, True, "b", "audit"),
        (9, 4, True, "a", "estimate"),
        (9, 5, False, "a", "estimate"),
        (2, 5, True, "b", "labels"),
    ],
)
def test_one_measure_ranks_all_classes(labels, audited_nodes, use_audit, weakest, basis):
    classes = {
        "a": ClassCount(9, 9, Quality(0.3, 9, None), Quality(0.9, audited_nodes, None)),
        "b": ClassCount(labels, 9, Quality(0.6, 9, None), Quality(0.7, 9, None)),
    }
    ranking = rank_classes(classes, has_open_nodes=True, use_audit=use_audit)
    assert (ranking.names[0], ranking.basis) == (weakest, basis)


def test_the_estimate_finds_the_classes_that_are_mixed_up(project):
    tell(project, first_labels(60) | dict.fromkeys(["n1", "n4", "n7", "n10"], "trade"))
    status = project.status()
    assert (status.ranking.names[-1], status.ranking.basis) == ("arts", "estimate")
    arts, sport, _ = (row.estimated for row in status.classes.values())
    assert arts.f1 == 1 > sport.f1 and sport.confused_with == "trade"


def test_an_audit_measures_each_class_and_is_no_part_of_the_estimate(project):
    tell(project, {"n0": "arts", "n1": "sport", "n2": "sport", "n5": "trade"})
    before, nodes = predicted_labels(project), project.ask(60, audit=True)
    project.tell(nodes, TRUTH)
    status = project.status()
    expected = f1_score([TRUTH[n] for n in nodes], [before[n] for n in nodes], average=None)
    assert [status.classes[name].audited.f1 for name in CLASSES] == pytest.approx(expected)
    assert expected.min() < 1 and status.classes[status.ranking.names[0]].audited.f1 == min(
        row.audited.f1 for row in status.classes.values()
    )
    assert status.ranking.basis == "audit"
    assert not any(row.estimated for row in status.classes.values())


def test_the_curve_ends_at_the_mean_confidence(project):
    tell(project, first_labels(19))
    assert project.status(curve=True).curve == []
    tell(project, first_labels(40))
    curve, frame = project.status(curve=True).curve, project.predict()
    assert [point.labels for point in curve] == [5, 10, 20, 30, 40]
    confidence = frame.confidence[frame.source == "predicted"].mean()
    assert curve[-1].accuracy == pytest.approx(confidence, abs=1e-3)
