"""Tests which changes make a cached result stale."""

import importlib
import sys

import pytest

from graph_al.utils import fingerprint as module
from graph_al.utils.fingerprint import fingerprint

FILES = {
    "outside/__init__.py": "",
    "outside/method.py": "from . import near\n\ndef pick():\n import far\n open('table.txt')\n",
    "outside/near.py": "'''A helper.'''\nRATE = 1\n",
    "outside/unused.py": "",
    "outside/table.txt": "",
    "far.py": "",
    "weights.bin": "",
    "model/part.bin": "",
}


@pytest.fixture
def key(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("outside.method")
    paths = [str(tmp_path / name) for name in ("weights.bin", "model")]
    yield lambda: fingerprint({"_target_": "outside.method.pick", "paths": paths})
    for name in ("outside", "outside.method", "outside.near"):
        del sys.modules[name]


@pytest.mark.parametrize("name", FILES)
def test_an_edit_changes_the_key_if_the_result_can_depend_on_it(key, tmp_path, name):
    before = key()
    (tmp_path / name).write_text(FILES[name] + "EDITED = True\n")
    assert (key() == before) == (name == "outside/unused.py")


def test_comments_and_docstrings_do_not_change_the_key(key, tmp_path):
    before = key()
    (tmp_path / "outside/near.py").write_text("'''Reworded.'''\n\nRATE = 1  # as before\n")
    assert key() == before


def test_another_build_of_a_library_changes_the_key(key, monkeypatch):
    importlib.import_module("graph_al.strategies.age")
    before = fingerprint({}, "graph_al.strategies.age")
    monkeypatch.setitem(module._hash_libraries(), "numpy", "another")
    assert fingerprint({}, "graph_al.strategies.age") != before


def test_one_of_our_strategies_does_not_depend_on_another():
    importlib.import_module("graph_al.strategies.age")
    covered = module._hash_code({"graph_al.strategies.age"})
    assert {"graph_al.strategies.density", "graph_al.kernels.kmeans", "numba"} <= set(covered)
    assert "graph_al.strategies.anrmab" not in covered
