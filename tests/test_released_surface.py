"""Programs that follow a release's user docs and examples keep working.

Each specimen lists the names, config keys, flags and columns that one release's docs showed.
"""

import argparse
import inspect
import json
from importlib.util import find_spec
from pkgutil import resolve_name

import pytest
from omegaconf import OmegaConf

from graph_al.cli.label_options import build_parser
from graph_al.presets import flatten, list_presets, read_preset
from graph_al.reproduce.reports import verdicts
from graph_al.utils.files import CONF
from tests.support import ROOT


@pytest.fixture(
    params=sorted(ROOT.glob("tests/specimens/surface-*.json")), ids=lambda path: path.stem
)
def released(request):
    return json.loads(request.param.read_text())


def test_names_and_targets_take_the_released_arguments_and_need_no_more(released):
    for path, arguments in released["names"].items():
        found, before = resolve_name(path), arguments.split()
        if not before:
            continue
        now = inspect.signature(found).parameters.values()
        now = [
            argument
            for argument in now
            if argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        ]
        needed = {argument.name for argument in now if argument.default is argument.empty}
        assert needed <= set(before), path
        named = [old.rstrip("=") for old in before]
        assert set(named) <= {argument.name for argument in now}, path
        # Keyword-only arguments have no order to keep.
        positional = [argument.name for argument in now if argument.kind != argument.KEYWORD_ONLY]
        assert positional[: len(named)] == named[: len(positional)], path


def test_config_options_and_keys_remain(released):
    for option, keys in released["settings"].items():
        now = dict(flatten(OmegaConf.to_container(read_preset(*option.split("=")))))
        assert set(keys.split()) <= set(now), option
    for name, keys in released["root_settings"].items():
        assert set(keys.split()) <= set(OmegaConf.load(CONF / f"{name}.yaml"))
    assert set(released["experiments"].split()) <= set(list_presets("experiment"))


def test_commands_flags_and_columns_remain(released):
    (commands,) = (
        action
        for action in build_parser()._actions
        if isinstance(action, argparse._SubParsersAction)
    )
    for command, flags in released["flags"].items():
        assert set(flags.split()) <= set(commands.choices[command]._option_string_actions)
    for module in ("__main__", "label.__main__", "reproduce.__main__"):
        assert find_spec(f"graph_al.{module}")
    for file, columns in (("table.csv", verdicts.COLUMNS), ("tests.csv", verdicts.TEST_COLUMNS)):
        before = released["columns"][file].split()
        assert columns[: len(before)] == before
