"""Running a Hydra application so that a user's mistake ends in a line or two."""

import difflib
import os
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from functools import wraps

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from graph_al.presets import flatten, names, read
from graph_al.utils.errors import UserError, unknown
from graph_al.utils.files import CONF

_INTERRUPTED = 130
_JOB_GROUPS = ("dataset", "classifier", "strategy", "trainer", "budget", "protocol")
_MISTAKES = (UserError, HydraException, OmegaConfBaseException, OSError)


def run_application(
    task: Callable[[DictConfig], object], config_name: str, arguments: Sequence[str]
) -> None:
    # Hydra then lets errors through, instead of printing them its own way.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    OmegaConf.register_new_resolver("options", _options, replace=True)
    OmegaConf.register_new_resolver("titles", _titles, replace=True)
    # Hydra's parser takes no flag between two overrides.
    sys.argv[1:] = sorted(
        map(_quoted, arguments), key=lambda word: word not in ("-m", "--multirun")
    )

    @wraps(task)
    def guarded(config: DictConfig) -> object:
        try:
            return task(config)
        except _MISTAKES as error:
            # Hydra would add a line that names the job, which is of use only among many.
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                raise
            sys.exit(f"Error: {explain_mistake(error, config_name)}")

    try:
        hydra.main(str(CONF), config_name, version_base="1.3")(guarded)()
    except _MISTAKES as error:
        sys.exit(f"Error: {explain_mistake(error, config_name)}")
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume.", file=sys.stderr)
        sys.exit(_INTERRUPTED)


def _quoted(word: str) -> str:
    """Hydra's grammar needs quotes around a path with ~, brackets or letters beyond ASCII."""
    key, mark, value = word.partition("=")
    if not mark or key.startswith("-") or re.search("['\"{]", value) or _parses(word):
        return word
    is_list = value.startswith("[") and value.endswith("]")
    items = (value[1:-1] if is_list else value).split(",")
    quoted = ",".join(QuotedString(item, Quote.single).with_quotes() for item in items)
    mended = f"{key}=[{quoted}]" if is_list else f"{key}={quoted}"
    return mended if _parses(mended) else word


def _parses(word: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([word])
    except HydraException:
        return False
    return True


def _options(group: str) -> str:
    """For --help. Hydra's own listing would show the files that only other files include."""
    listed = f"{group + ':':12}{', '.join(names(group))}"
    return textwrap.fill(listed, 98, initial_indent="  ", subsequent_indent=" " * 14)


def _titles(group: str) -> str:
    titles = {
        name: DictConfig(OmegaConf.load(CONF / group / f"{name}.yaml")) for name in names(group)
    }
    return "\n".join(f"  {name:18}  {config.title}" for name, config in titles.items())


def explain_mistake(error: Exception, config_name: str) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MissingConfigException) and "/" in (error.missing_cfg_file or ""):
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        return str(unknown(group, name, error.options or names(group)))
    if not isinstance(error, HydraException | OmegaConfBaseException):
        return f"{error}. Check the path, its permissions and the free space, or set output_dir."
    first_line = str(error).strip().splitlines()[0]
    if key := re.match(r"Could not override '(.+)'", first_line):
        return f"There is no setting {key[1]!r} here. {_advice_on(key[1], config_name)}"
    if first_line.startswith("Ambiguous value"):
        return f"{first_line}\nAdd -m to sweep over the values, or write [a,b] for a list."
    quoting = "a value with odd signs takes two kinds of quotes, as in \"key='a,b'\""
    return f"{first_line}\nSettings are written key=value, and {quoting}. --help lists them."


def _advice_on(key: str, config_name: str) -> str:
    of_jobs = {
        name
        for group in _JOB_GROUPS
        for option in names(group)
        for name, _ in flatten({group: OmegaConf.to_container(read(group, option))})
    }
    if key in of_jobs and config_name == "reproduce":
        return f"To change it in every job that has it, write +{key}."
    if re.match(r"experiment\.(common|variants|budgets|titles|published|targets)\.", key):
        return f"To add it, write +{key}."
    own = {*map(str, OmegaConf.load(CONF / f"{config_name}.yaml")), *_JOB_GROUPS, "experiment"}
    nearest = [] if key in of_jobs | own else difflib.get_close_matches(key, of_jobs | own, 1, 0.8)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    return "Add --help to this command to see those it has."
