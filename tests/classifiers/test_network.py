"""Networks restart, stop early and sample as the trainer's settings say."""

import gc
from dataclasses import replace
from types import FunctionType, ModuleType

import numpy as np
import pytest

from graph_al import ActiveLearner, Strategy, UserError
from graph_al.classifiers.stopping import EarlyStopping
from graph_al.experiment.runs import run_and_score
from graph_al.presets import preset
from graph_al.simulation.run import Simulation
from graph_al.testing.samples import small_data, small_setup, with_shuffled_labels

DATA = small_data()


def build(classifier, **changes):
    trainer = preset("trainer", "default", **{"final_epochs": 15} | changes)
    return trainer.build_estimator(classifier, DATA.graph, DATA.task, 0, None)


@pytest.mark.parametrize("name", ["gcn", "mlp"])
def test_a_restart_is_a_full_training_on_the_labels_so_far(name):
    model = build(preset("classifier", name), restart=True)
    for size in (5, 12):
        model.fit(np.arange(size), DATA.labels[:size])
        fresh = build(preset("classifier", name), epochs_per_query=0)
        expected = fresh.fit(np.arange(size), DATA.labels[:size]).converged().logits()
        np.testing.assert_allclose(model.logits(), expected, atol=1e-3)
        assert model.converged() is model
    smaller = model.fit(np.arange(5), DATA.labels[:5])
    refitted = smaller.refit(np.arange(5, 12), DATA.labels[5:12])
    np.testing.assert_allclose(refitted.logits(), expected, atol=1e-3)


def test_patience_keeps_the_best_epoch_and_then_stops():
    scores, tried = [None, 1, 3, 2, 3, 2, 9], []
    stopping = EarlyStopping(np.arange(1), DATA.labels[:1], [], 3, "accuracy", True)
    best = stopping.select(
        0, lambda done, more: done + more, lambda e: tried.append(e) or scores[e], 6
    )
    assert (best, tried) == ((2, 2), [1, 2, 3, 4, 5])


@pytest.mark.parametrize("restart", [False, True])
def test_patience_ends_the_final_epochs_and_its_labels_are_counted(restart):
    setup = small_setup(trainer={"patience": 5, "restart": restart, "final_epochs": 10**9})
    run = run_and_score(setup, DATA, preset("strategy", "entropy"), seed=0)
    assert len(run.validation) == 24 and run.scores["micro_f1"] > 0.4
    unread = small_setup("linear", trainer={"patience": 5})
    assert not len(run_and_score(unread, DATA, preset("strategy", "random"), seed=0).validation)


def test_validation_labels_change_the_score_and_no_pick_without_a_restart():
    setup, strategy = (
        small_setup(trainer={"patience": 50, "final_epochs": 60}),
        preset("strategy", "entropy"),
    )
    first = Simulation(setup, DATA, strategy, 0).run()
    other = Simulation(setup, with_shuffled_labels(DATA, first.split.validation), strategy, 0).run()
    assert first.queried == other.queried and first.evaluate() != other.evaluate()


def test_no_view_holds_the_validation_labels():
    class Walker(Strategy):
        def select(self, view, count):
            seen, pending = set(), [view.model, view.model.refit(view.pool[:1], [0])]
            while pending:
                item = pending.pop()
                assert type(item) is not EarlyStopping
                if id(item) not in seen and not isinstance(item, type | FunctionType | ModuleType):
                    seen.add(id(item))
                    pending += gc.get_referents(item)
            return view.pool[:count]

    Simulation(small_setup(trainer={"patience": 2, "restart": True}), DATA, Walker(), 0).run()


def test_patience_without_validation_labels_is_refused():
    setup = small_setup(trainer={"patience": 5})
    with pytest.raises(UserError, match="patience needs validation labels"):
        ActiveLearner(DATA.graph, range(3), classifier="gcn", trainer=setup.trainer)
    data = replace(DATA, fixed_validation=np.empty(0, int))
    with pytest.raises(UserError, match="patience needs validation labels"):
        Simulation(setup, data, preset("strategy", "random"), 0)


@pytest.mark.parametrize("name", ["gcn", "sage"])
def test_a_network_without_dropout_does_not_sample(name):
    model = build(preset("classifier", name, dropout=0))
    assert model.capabilities == {"embed", "refit"}
    with pytest.raises(UserError, match="no dropout"):
        model.sample(2)
