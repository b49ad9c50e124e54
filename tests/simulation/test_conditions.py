"""Conditions beyond the benchmarks': wrong answers, a rare class, and the scores that show them."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from graph_al import UserError
from graph_al.data.class_scores import score_classes
from graph_al.experiment.results import load_results
from graph_al.experiment.runs import replay, run_and_score
from graph_al.presets import preset
from graph_al.simulation.run import Simulation
from graph_al.testing.samples import small_data, small_setup
from graph_al.utils.parallel import Workers
from tests.support import alone, run_in_process, write_sparse_npz


def with_rare_class(data, share, seed=0):
    return preset("protocol", "default", rare_share=share).prepare_dataset(alone(data), seed)


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_noisy_oracle_is_wrong_at_its_rate(multilabel):
    data = small_data(multilabel, nodes=2000)
    answers = preset("oracle", "noisy", error_rate=0.3).answers(data, np.random.default_rng(0))
    changes = (answers != data.labels).sum(axis=1)
    assert (changes > 0).mean() == pytest.approx(0.3, abs=0.03)
    assert set(changes) == {0, 1 if multilabel else 2}


def test_the_learner_trains_on_the_oracle_and_is_scored_on_the_truth():
    def accuracy(error_rate):
        setup = small_setup("linear", budget={"total": 40})
        setup = replace(setup, oracle=preset("oracle", "noisy", error_rate=error_rate))
        run = Simulation(setup, small_data(classes=2), preset("strategy", "random"), 0).run()
        return run.evaluate()["micro_f1"]

    assert accuracy(1) == pytest.approx(1 - accuracy(0))
    assert accuracy(0) > 0.8


def test_the_smallest_class_is_thinned_and_the_others_merged():
    data = replace(small_data(), fixed_test=np.arange(0, 120, 4))
    (rare,) = with_rare_class(data, 0.1).targets
    kept, smallest = np.array(rare.graph.node_ids), data.labels.sum(axis=0).argmin()
    others = 120 - data.labels[:, smallest].sum()
    assert rare.labels.sum(axis=0).tolist() == [others, others // 9]
    assert (rare.labels[:, 1] == data.labels[kept, smallest]).all()
    assert kept[rare.fixed_test].tolist() == [node for node in kept if node % 4 == 0]


@pytest.mark.parametrize(
    ("multilabel", "share", "message"), [(True, 0.1, "single-label"), (False, 1e-3, "no rare node")]
)
def test_a_rare_class_that_cannot_be_made_is_refused(multilabel, share, message):
    with pytest.raises(UserError, match=message):
        with_rare_class(small_data(multilabel), share)


def test_the_whole_graph_is_no_source_for_its_thinned_self(tmp_path):
    data = small_data()
    parts = data.graph.adjacency, data.graph.features, data.labels
    strategy = preset(
        "strategy", "age_tuned", sources=str(write_sparse_npz(tmp_path / "g.npz", *parts))
    )
    with pytest.raises(UserError, match="is a graph that is being scored"):
        strategy.train(with_rare_class(data, 0.1), small_setup(), Workers(1))


def test_class_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    probs, truth = rng.random((200, 3)).round(1), rng.random((200, 3)) < [0.5, 0.1, 0.03]
    _, _, *ours = zip(*score_classes(probs, probs > 0.6, truth), strict=True)
    theirs = precision_recall_fscore_support(truth, probs > 0.6)[:3]
    np.testing.assert_allclose(ours, [*theirs, average_precision_score(truth, probs, average=None)])


def test_a_job_shows_that_a_high_score_found_no_rare_node(tmp_path):
    words = ["dataset=sbm", "strategy=random", "classifier=constant", "protocol.rare_share=0.05"]
    words += ["oracle=noisy", "oracle.error_rate=0.01", "runs=2", f"output_dir={tmp_path}"]
    assert run_in_process("graph_al", *words) is None
    results = load_results(tmp_path / "results.json")
    rare = results["per_class"][1]
    assert results["summary"]["micro_f1"]["mean"] > 0.9
    assert [rare[key] for key in ("class", "precision", "recall")] == ["rare", None, 0]
    assert "at most 5% of the nodes" in results["dataset_note"]
    assert "1% of the nodes get a wrong answer" in results["dataset_note"]


@pytest.mark.parametrize(
    ("name", "nodes", "labelled", "classes"),
    [("citeseer_m10", 10310, 10310, 10), ("cora_text", 2277, 2211, 7)],
)
def test_the_text_graphs_load(real_data, name, nodes, labelled, classes):
    real_data(name)
    (data,) = preset("dataset", name, embed=None).load().targets
    assert (len(data.graph), data.has_label.sum(), data.task.num_classes) == (
        nodes,
        labelled,
        classes,
    )


def test_bitcoin_otc_has_its_distrusted_traders(real_data):
    real_data("bitcoin_otc")
    (data,) = preset("dataset", "bitcoin_otc").load().targets
    counts = dict(zip(data.class_names, data.labels.sum(axis=0), strict=True))
    assert counts == {"other": 5645, "distrusted": 236}


@pytest.mark.parametrize("ask_again", [False, True])
def test_a_crowd_spends_its_budget_and_a_replay_repeats_it(ask_again):
    data, oracle = small_data(nodes=900, noise=1.5), preset("oracle", "crowd", ask_again=ask_again)
    setup = replace(small_setup("diffusion", budget={"total": 120, "batch": 20}), oracle=oracle)
    run = run_and_score(setup, data, preset("strategy", "lookahead"), 0)
    assert len(run.queried) == 120
    assert (len(set(run.queried)) < 120) == ask_again
    assert min(run.reliabilities, key=run.reliabilities.get) == "annotator_3"
    assert replay(setup, data, run.queried, 0).run().evaluate() == run.scores


def test_open_nodes_are_all_that_got_no_answer():
    setup = replace(small_setup("diffusion", protocol={"score_on": "open"}), find="1")
    run = Simulation(setup, small_data(), preset("strategy", "random"), 0).run()
    assert sorted([*run.scored_nodes, *run.queried]) == list(range(120))
    with pytest.raises(UserError, match="class to find"):
        Simulation(replace(setup, find="rare"), small_data(), preset("strategy", "random"), 0)
