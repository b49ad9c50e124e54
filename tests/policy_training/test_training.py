import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from graph_al import UserError
from graph_al.data.task import METRICS
from graph_al.policy.policy import Policy
from graph_al.policy_training.checkpoint import Checkpoint, PolicyParameters
from graph_al.policy_training.keys import training_record
from graph_al.policy_training.rollout_pool import RolloutPool
from graph_al.presets import preset
from graph_al.simulation.run import Simulation
from graph_al.testing.samples import small_data, small_family, small_setup, with_shuffled_labels
from graph_al.utils.parallel import Workers
from tests.support import BRIEF_TRAINING, alone, write_sparse_npz

FAMILY, SETUP = small_family(), small_setup()
METHODS = ["dag_single", "dag_joint", "dag_distill", "dag_distill_plus"]


def train(name, dataset=FAMILY, setup=SETUP, workers=1, **changes):
    strategy = preset("strategy", name, **BRIEF_TRAINING | changes)
    return strategy.train(dataset, setup, Workers(workers))[0]


def assert_same_policy(one, other):
    np.testing.assert_array_equal(one.policy.weights, other.policy.weights)
    np.testing.assert_array_equal(one.policy.direct, other.policy.direct)
    assert one.history == other.history
    assert one.source_labels_seen == other.source_labels_seen


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", METHODS)
@pytest.mark.slow
def test_a_policy_learns_a_planted_rule(name, sign, monkeypatch, new_cache):
    """The score is replaced by the mean degree of the picks, or by its negative."""

    def planted(simulation, *_, **__):
        degrees = simulation.learner.graph.degrees[simulation.queried]
        return dict.fromkeys(METRICS, 1 + sign * np.log1p(degrees).sum() / 100)

    new_cache()
    monkeypatch.setattr(Simulation, "score", planted)
    budget = {"episodes": 1200, "episodes_per_split": 6, "validate_every": 120}
    trained = train(name, replace(FAMILY, targets=FAMILY.targets[:1]), **budget)
    target = FAMILY.targets[0]
    picks = Simulation(SETUP, target, trained.strategy, seed=0).run().queried
    degrees = sign * target.graph.degrees
    assert degrees[picks].mean() > np.quantile(degrees, 0.75)


@pytest.mark.parametrize("name", METHODS)
def test_neither_test_labels_nor_workers_change_the_policy(name, new_cache):
    def relabelled(members):
        return [with_shuffled_labels(data, SETUP.test_nodes(data)) for data in members]

    roles = {role: getattr(FAMILY, role) for role in ("targets", "sources", "validation")}
    changed = replace(FAMILY, **{role: relabelled(members) for role, members in roles.items()})
    new_cache()
    original = train(name)
    new_cache()
    assert_same_policy(train(name, changed, workers=2), original)


def test_training_labels_do_change_the_policy():
    data = small_data()
    changed = with_shuffled_labels(data, np.arange(0, 120, 2))
    assert train("dag_single", alone(data)).history != train("dag_single", alone(changed)).history


def test_a_transferred_policy_reads_no_label_of_its_target(new_cache):
    blind = [with_shuffled_labels(data, np.arange(0, 120, 2)) for data in FAMILY.targets]
    original = train("dag_distill")
    new_cache()
    assert_same_policy(train("dag_distill", replace(FAMILY, targets=blind)), original)
    assert not original.target_labels_seen
    assert list(original.source_labels_seen) == ["sbm_0", "sbm_1", "sbm_2"]


def test_dag_single_counts_the_labels_that_it_saw():
    seen = train("dag_single").target_labels_seen
    assert 24 < len(seen) <= 96
    assert not set(seen) & set(SETUP.test_nodes(FAMILY.targets[0]))


def test_the_best_checkpoint_on_validation_is_kept(monkeypatch, new_cache):
    candidates, scores = [], iter([0.1, 0.9, 0.2, 0.3])

    def validate(_, strategy, __):
        candidates.append(strategy.policy.weights)
        return dict.fromkeys(METRICS, next(scores))

    new_cache()
    monkeypatch.setattr(RolloutPool, "validate", validate)
    weights = train("dag_joint", episodes=32, checkpoint="best").policy.weights
    assert [np.array_equal(weights, candidate) for candidate in candidates] == [
        False,
        True,
        False,
        False,
    ]


def test_the_mean_checkpoint_is_that_of_the_second_half(monkeypatch, new_cache):
    steps, ascend = [], PolicyParameters.ascend

    def recording(parameters, *arguments):
        ascend(parameters, *arguments)
        steps.append([part.copy() for part in parameters.weights])

    new_cache()
    monkeypatch.setattr(PolicyParameters, "ascend", recording)
    policy = train("dag_joint", episodes=24).policy
    layers, direct = (np.mean(part, axis=0) for part in zip(*steps[3:], strict=True))
    assert len(steps) == 6
    np.testing.assert_allclose(policy.weights, layers, atol=1e-6)
    np.testing.assert_allclose(policy.direct, direct, atol=1e-6)


def test_interrupted_training_resumes_to_the_same_policy(new_cache, monkeypatch):
    new_cache()
    unbroken, save, saves = train("dag_distill"), Checkpoint.save, []

    def dying(checkpoint, path):
        save(checkpoint, path)
        saves.append(checkpoint.updates)
        if saves == [1, 2, 3]:
            raise KeyboardInterrupt

    new_cache()
    monkeypatch.setattr(Checkpoint, "save", dying)
    with pytest.raises(KeyboardInterrupt):
        train("dag_distill")
    assert_same_policy(train("dag_distill"), unbroken)
    assert saves == [1, 2, 3, 4]


def test_a_policy_is_reused_rebuilt_when_damaged_and_retrained_for_new_settings(new_cache):
    folder = new_cache() / "policies"
    first = train("dag_joint")
    (entry,) = folder.glob("*.npz")
    written = entry.stat().st_mtime_ns
    assert_same_policy(train("dag_joint"), first)
    assert entry.stat().st_mtime_ns == written
    entry.write_bytes(b"damaged")
    assert_same_policy(train("dag_joint"), first)
    train("dag_joint", hidden=4)
    assert sorted(Policy.load(path).weights.shape[1] for path in folder.glob("*.npz"))[0] == 4


def test_one_policy_serves_its_other_targets(tmp_path, new_cache):
    folder, graphs = new_cache() / "policies", [small_data(seed=seed) for seed in (1, 2)]
    files = [
        str(write_sparse_npz(tmp_path / f"{i}.npz", d.graph.adjacency, d.graph.features, d.labels))
        for i, d in enumerate(graphs)
    ]
    for data in graphs:
        train("dag_joint", replace(FAMILY, targets=[data]), other_targets=[*files, "absent.npz"])
    assert len(list(folder.glob("*.npz"))) == 1


def test_distillation_logs_return_entropy_and_divergence():
    assert {"return", "entropy", "kl", "validation_micro_f1"} <= set(train("dag_distill").history)


def test_a_saved_policy_is_not_scored_on_labels_that_it_saw(tmp_path):
    path, data = tmp_path / "policy.npz", small_data()
    train("dag_single", alone(data)).policy.save(path)
    assert train("dag_single", alone(data), policy=str(path)).target_labels_seen
    with pytest.raises(UserError, match="may have seen test labels"):
        train("dag_single", alone(data), small_setup(seed=1), policy=str(path))
    with pytest.raises(UserError, match="no transfer"):
        train("dag_distill", alone(data), policy=str(path))


def test_the_record_of_a_scikit_learn_classifier_is_plain_data():
    pipeline = make_pipeline(LogisticRegression(C=3))
    record = training_record(preset("strategy", "dag_single"), replace(SETUP, classifier=pipeline))
    (step,) = json.loads(json.dumps(record))["setup"]["classifier"]["steps"]
    assert step[1]["C"] == 3
