from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from graph_al import UserError
from graph_al.utils.array_cache import load_or_build_arrays
from graph_al.utils.files import atomic_write


def counting_entry():
    builds = []

    def build():
        builds.append(1)
        return {"values": np.arange(1000)}

    return builds, lambda *_: load_or_build_arrays("kind", "key", build, ["values"])["values"]


def test_an_entry_is_built_once_even_when_many_ask_at_once(new_cache):
    new_cache()
    builds, get = counting_entry()
    with ThreadPoolExecutor(4) as pool:
        assert [values.sum() for values in pool.map(get, range(8))] == [499500] * 8
    assert len(builds) == 1


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:100], lambda b: b[:4000] + b"\xff" + b[4001:]]
)
def test_a_damaged_entry_is_rebuilt(new_cache, damage):
    entry = new_cache() / "kind/key.npz"
    builds, get = counting_entry()
    get()
    entry.write_bytes(damage(entry.read_bytes()))
    np.testing.assert_array_equal(get(), np.arange(1000))
    assert len(builds) == 2


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "file.txt"
    path.write_text("old")
    with pytest.raises(RuntimeError), atomic_write(path) as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_unwritable_cache_is_explained(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GRAPH_AL_CACHE", str(tmp_path / "file/cache"))
    with pytest.raises(UserError, match=r"Cannot write to .* GRAPH_AL_CACHE"):
        counting_entry()[1]()
