"""Tests the status of a project with a rare class, or with several audits."""

import numpy as np
import pandas as pd
import pytest

from graph_al import Project, UserError
from graph_al.project.reports.audit import (
    AuditedNode,
    draw_stratified,
    estimate_accuracy,
    score_class,
)
from tests.town import TRUTH, first_labels, label_batch, tell

FRAUD = {node: "fraud" if node % 25 == 0 else "fine" for node in range(1500)}


def fraud_project(shift, **options):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1500, 12))
    features[::25, :3] += shift
    nodes = pd.DataFrame({"id": range(1500)})
    return Project.create("p", nodes=nodes, features=features, classes=["fine", "fraud"], **options)


def test_a_perfect_audit_does_not_hide_a_class_that_is_never_predicted(folder, run):
    project = fraud_project(shift=0)
    project.tell(range(1, 100), FRAUD)
    audited = project.ask(10, audit=True)
    project.tell(audited, ["fine"] * 10)
    text = run("status p")
    assert "No open node is predicted to be 'fraud'" in text and "--goal" in text
    assert "No audit has met a node of 'fraud'" in text and "--stratify" in text


def test_a_balanced_project_finds_the_class_and_audits_it(folder, run):
    project = fraud_project(shift=2.5, goal="balanced")
    for _ in range(4):
        label_batch(project, FRAUD, 20)
    guesses = project.predict().query("source == 'predicted'").set_index("node").label
    with pytest.raises(UserError, match="each of the 2"):
        project.ask(1, audit=True)
    audited = label_batch(project, FRAUD, 20, audit=True)
    predicted = [node for node in audited if guesses[node] == "fraud"]
    (audit,) = project.status().audits
    fraud = audit.classes["fraud"]
    assert len(predicted) == 10 and audit.stratified
    assert fraud.precision.value == np.mean([FRAUD[node] == "fraud" for node in predicted]) > 0.5
    assert fraud.recall.low < 0.2  # ten of the others cannot show that few are missed
    assert "from a stratified audit of 20" in run("status p")
    assert sum(FRAUD[node] == "fraud" for node in project.ask(10, find="Fraud")) >= 6


def test_stratified_intervals_hold_the_truth():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 5000, p=[0.9, 0.08, 0.02])
    predicted = np.where(rng.random(5000) < 0.15, rng.choice(3, 5000, p=[0.8, 0.1, 0.1]), truth)
    true = (
        np.mean(truth == predicted),
        np.mean(truth[predicted == 2] == 2),
        np.mean(predicted[truth == 2] == 2),
    )
    results = []
    for _ in range(200):
        rows, strata, sizes = draw_stratified(np.eye(3, dtype=bool)[predicted], 150, rng)
        audited = list(
            map(AuditedNode, strata, truth[rows, None].tolist(), predicted[rows, None].tolist())
        )
        rare = score_class(2, audited, sizes)
        results.append([estimate_accuracy(audited, sizes), rare.precision, rare.recall])
    for value, estimates in zip(true, zip(*results, strict=True), strict=True):
        assert np.mean([e.low <= value <= e.high for e in estimates]) >= 0.95
    assert np.mean([[e.value for e in row[:2]] for row in results], 0) == pytest.approx(
        true[:2], abs=0.02
    )
    assert np.mean([row[1].high - row[1].low for row in results]) < 0.3


def test_a_small_audit_does_not_hide_a_large_one(project, run):
    tell(project, first_labels(6))
    label_batch(project, TRUTH, 40, audit=True)
    label_batch(project, TRUTH, 2)
    label_batch(project, TRUTH, 3, audit=True)
    text = run("status p")
    assert "audit of 40 random" in text and "audit of 3 random" in text


def test_audits_never_turn_the_outlook_to_unlikely(folder):
    points = np.random.default_rng(0).uniform(-1, 1, (1500, 4))
    truth = dict(enumerate(np.where(points.sum(axis=1) > 0, "a", "b")))
    nodes = pd.DataFrame({"id": range(1500)})
    project = Project.create("p", nodes=nodes, features=points, classes=["a", "b"])
    for _ in range(3):
        label_batch(project, truth, 8)
    assert project.status().outlook == "likely"
    label_batch(project, truth, 900, audit=True)
    assert project.status().outlook == "likely"
