import pytest
from omegaconf import OmegaConf

from graph_al.cli.search import SearchCheck


def start_search(storage):
    sweeper = {"direction": "maximize", "storage": storage}
    config = {"hydra": {"sweeper": sweeper}, "protocol": {"score_on": "validation"}}
    SearchCheck().on_multirun_start(OmegaConf.create(config))


def test_a_search_is_stored_and_resumed(tmp_path):
    optuna = pytest.importorskip("optuna")
    storage = f"sqlite:///{tmp_path}/search.db"
    for trials in (1, 2):
        start_search(storage)
        study = optuna.create_study(storage, study_name="search", load_if_exists=True)
        study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=1)
        assert len(study.trials) == trials
        assert study.best_value == min(trial.value for trial in study.trials)
    with pytest.raises(SystemExit, match=r"hydra\.sweeper\.storage"):
        start_search(f"sqlite:///{tmp_path}/absent/search.db")
