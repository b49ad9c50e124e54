"""Runs a Hydra application, and reports a user's mistake in a line or two, not a traceback."""

import difflib
import os
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import wraps

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from graph_al.experiment.slurm import supervise_slurm_tasks
from graph_al.presets import JOB_GROUPS, flatten, list_presets, read_preset
from graph_al.utils.database_address import refuse_password
from graph_al.utils.errors import UserError, unknown_name
from graph_al.utils.files import CONF

_INTERRUPTED_STATUS = 130
_GRID_KEYS = {"dataset": "datasets", "strategy": "methods", "classifier": "classifiers"}
_USER_ERRORS = (UserError, HydraException, OmegaConfBaseException, OSError)


def run_application(
    task: Callable[[DictConfig], object], config_name: str, arguments: Sequence[str]
) -> None:
    """Compose a config from the command line, and call `task` with it: once, or per job with `-m`.

    Args:
        task: the function that Hydra calls with each composed config.
        config_name: the root file in `conf/`, without its ending.
        arguments: Hydra's flags and overrides, as the user typed them.

    Raises:
        SystemExit: with a short message after a user's mistake, or with status 130 after Ctrl-C.
    """
    # Hydra then lets errors through, instead of printing them its own way.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    OmegaConf.register_new_resolver("options", _list_options, replace=True)
    OmegaConf.register_new_resolver("titles", _list_titles, replace=True)
    _set_argv(arguments)

    @wraps(task)
    def guarded(config: DictConfig) -> object:
        try:
            return task(config)
        except _USER_ERRORS as error:
            # Hydra would add a line that names the job, which is of use only among many.
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                raise
            sys.exit(f"Error: {_explain_error(error, config_name)}")

    try:
        for key, _, value in (word.partition("=") for word in arguments):
            if key.endswith("dataset.database"):  # before Hydra saves the command line
                refuse_password(value.strip("'\""))
        is_sweep = not {"-m", "--multirun"}.isdisjoint(arguments)
        with supervise_slurm_tasks() if is_sweep else nullcontext():
            hydra.main(str(CONF), config_name, version_base="1.3")(guarded)()
    except _USER_ERRORS as error:
        sys.exit(f"Error: {_explain_error(error, config_name)}")
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume.", file=sys.stderr)
        sys.exit(_INTERRUPTED_STATUS)


def _set_argv(arguments: Sequence[str]) -> None:
    """Put the arguments in `sys.argv`, the only place from which `hydra.main` reads them.

    `-m` goes first, because Hydra's parser takes no flag between two overrides.
    """
    quoted = map(_quote_override, arguments)
    sys.argv[1:] = sorted(quoted, key=lambda word: word not in ("-m", "--multirun"))


def _quote_override(word: str) -> str:
    """Quote a value that Hydra would refuse, such as a path with ~, brackets or accents."""
    key, equals, value = word.partition("=")
    if not equals or key.startswith("-") or re.search("['\"{]", value) or _is_valid_override(word):
        return word
    is_list = value.startswith("[") and value.endswith("]")
    items = (value[1:-1] if is_list else value).split(",")
    quoted = ",".join(QuotedString(item, Quote.single).with_quotes() for item in items)
    quoted_override = f"{key}=[{quoted}]" if is_list else f"{key}={quoted}"
    return quoted_override if _is_valid_override(quoted_override) else word


def _is_valid_override(word: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([word])
    except HydraException:
        return False
    return True


def _list_options(group: str) -> str:
    """List a group's options for --help. Hydra's listing would also show include-only files."""
    listed = f"{group + ':':12}{', '.join(list_presets(group))}"
    return textwrap.fill(listed, 98, initial_indent="  ", subsequent_indent=" " * 14)


def _list_titles(group: str) -> str:
    """List a group's options with their titles for --help, one a line."""
    titles = {
        name: DictConfig(OmegaConf.load(CONF / group / f"{name}.yaml"))
        for name in list_presets(group)
    }
    return "\n".join(f"  {name:18}  {config.title}" for name, config in titles.items())


def _explain_error(error: Exception, config_name: str) -> str:
    """Return a short message that says what the user got wrong and how to fix it."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MissingConfigException) and "/" in (error.missing_cfg_file or ""):
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        unknown = unknown_name(group, name, error.options or list_presets(group))
        return f"{unknown} A file of your own is found only with --config-dir FOLDER."
    if not isinstance(error, HydraException | OmegaConfBaseException):
        return f"{error}. Check the path, its permissions and the free space, or set output_dir."
    first_line = str(error).strip().splitlines()[0]
    if key := re.match(r"Could not override '(.+)'", first_line):
        return f"There is no setting {key[1]!r} here. {_suggest_fix(key[1], config_name)}"
    if first_line.startswith("Ambiguous value"):
        return f"{first_line}\nAdd -m to sweep over the values, or write [a,b] for a list."
    quoting = "a value with special characters takes two kinds of quotes, as in \"key='a,b'\""
    return f"{first_line}\nSettings are written key=value, and {quoting}. --help lists them."


def _suggest_fix(key: str, config_name: str) -> str:
    """Advise on an override whose key the config lacks: add a plus, or use the nearest key."""
    job_keys = {
        name
        for group in JOB_GROUPS
        for option in list_presets(group)
        for name, _ in flatten({group: OmegaConf.to_container(read_preset(group, option))})
    }
    if key in _GRID_KEYS and config_name == "reproduce":
        return f"Write experiment.{_GRID_KEYS[key]}=[a,b]."
    if re.match(r"experiment\.(common|variants|budgets|titles|published|targets)\.", key):
        return f"To add it, write +{key}."
    root_keys = {
        *map(str, OmegaConf.load(CONF / f"{config_name}.yaml")),
        *JOB_GROUPS,
        "experiment",
    }
    known = job_keys | root_keys
    if key not in known and (nearest := difflib.get_close_matches(key, known, 1, 0.8)):
        return f"Did you mean {nearest[0]!r}?"
    return "Add --help to this command to see those it has."
