"""Running a Hydra application so that a user's mistake ends in a line or two."""

import os
import re
import sys
from collections.abc import Callable
from typing import Any

import hydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from graph_al.errors import UserError, unknown
from graph_al.presets import CONF, names

_INTERRUPTED = 130


def run_application(task: Callable[[DictConfig], Any], config_name: str) -> None:
    # Hydra then lets errors through, instead of printing them its own way.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        hydra.main(str(CONF), config_name, version_base="1.3")(task)()
    except (UserError, HydraException, OmegaConfBaseException, OSError) as error:
        sys.exit(f"Error: {explain_mistake(error)}")
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume training.", file=sys.stderr)
        sys.exit(_INTERRUPTED)


def explain_mistake(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MissingConfigException) and "/" in (error.missing_cfg_file or ""):
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        return str(unknown(group, name, error.options or names(group)))
    if not isinstance(error, HydraException | OmegaConfBaseException):
        return f"{error}. Check the path, its permissions and the free space, or set output_dir."
    first_line = str(error).strip().splitlines()[0]
    if key := re.match(r"Could not override '(.+)'", first_line):
        return f"There is no setting {key[1]!r} here. Add --help to this command to list them."
    if first_line.startswith("Ambiguous value"):
        return f"{first_line}\nAdd -m to sweep over the values, or write [a,b] for a list."
    return f"{first_line}\nSettings are written key=value; --help lists them."
