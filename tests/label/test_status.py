import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.label_signals import checks
from graph_al import ActiveLearner
from graph_al.bayes.channels import channels
from graph_al.label.audit import interval
from graph_al.label.classes import Classes
from graph_al.label.model import Model
from graph_al.presets import preset
from graph_al.testing.samples import small_data
from tests.label.support import CLASSES, answer, fill, label_batch, read_rows


def test_counts_movement_and_the_page(run, town):
    assert "120 nodes: 0 labelled, 0 skipped, 120 open" in run("status p")
    answer(run, {"n0": "sport", "n1": "arts"})  # both wrong, and mended next
    early = run("status p")
    assert "No label yet for 'trade'" in early and "too early" in early
    answer(run, dict(list(town.items())[:30]))
    answer(run, dict(list(town.items())[:60]))
    status = run("status p --html page.html")
    assert re.search(r"trade +20\n", status)
    first, second = map(float, re.findall(r"answers.csv +\d+ +([\d.]+)%", status))
    assert first > 30 and second == 0
    assert "unlikely to pay" in status and "Accuracy is unknown" in status
    page = Path("page.html").read_text("utf-8")
    assert page.count("<svg") == 2 and len(re.findall(r"<title>n\d+: ", page)) == 120


def test_a_wrong_answer_is_doubted(run, town):
    answer(run, dict(list(town.items())[:45]) | {"n7": "trade"})
    doubted = run("status p").partition("doubts most")[2]
    assert re.findall(r"(n\d+) +(\w+) +(\w+)", doubted) == [("n7", "trade", "sport")]
    assert read_rows("nodes.csv")[7]["about"] in doubted


def test_an_audit_scores_the_predictions_made_before_its_answers(run, town):
    answer(run, {"n0": "arts", "n2": "sport"})  # the second is wrong
    run("predict p")
    predicted = {row["node"]: row["label"] for row in read_rows("all.csv")}
    run("next p --audit -n 20")
    assert not any(row["suggested"] or row["confidence"] for row in read_rows("batch.csv"))
    nodes = fill("batch.csv", town, slice(1, 8))
    run("add p batch.csv")
    assert re.search("Accuracy is unknown.* lacks 13 answers", run("status p"))

    assert label_batch(run, town, 20, "--audit") == nodes[:1] + nodes[8:]
    right = np.mean([predicted[node] == town[node] for node in nodes])
    assert 0 < right < 1
    assert re.search(f"Accuracy: {right:.0%} .* 20 random nodes.* at 2 labels", run("status p"))


@pytest.mark.parametrize("size", [5, 20, 50])
def test_the_interval_covers_any_accuracy(size):
    _, low, high = np.transpose([interval([1] * k + [0] * (size - k)) for k in range(size + 1)])
    for accuracy in np.linspace(0.01, 0.99, 50):
        chances = binom.pmf(np.arange(size + 1), size, accuracy)
        assert chances[(low <= accuracy) & (accuracy <= high)].sum() >= 0.95
    assert (high - low).max() < 2.1 / np.sqrt(size)


def test_stored_channels_predict_as_the_learner_does():
    graph = small_data().graph
    learner = ActiveLearner(graph, CLASSES)
    learner.tell([5, 6, 7], CLASSES)
    part = Model(channels(graph, 1), Classes(CLASSES, False)).on(np.arange(5, 50))
    predicted = part.predict({place: (name,) for place, name in enumerate(CLASSES)})
    np.testing.assert_allclose(predicted.probabilities, learner.predict_proba()[5:50], atol=1e-5)


def test_the_stop_signal_and_the_interval_on_a_benchmark(real_data):
    real_data("cora_ml")
    found = list(checks(preset("dataset", "cora_ml").load().targets[0], seed=0, most=320))
    going = [check.gain for check in found if check.outlook != "unlikely"]
    assert (found[1].outlook, found[-1].outlook) == ("likely", "unlikely")
    assert np.mean(going) > 0.01 > found[-1].gain
    assert np.mean([check.coverage for check in found]) >= 0.95
