"""A project's plain settings, and their defaults."""

from numbers import Real
from typing import Any

from graph_al.utils.errors import UserError, unknown

GOALS = ("accuracy", "balanced")
DEFAULTS: dict[str, Any] = {"goal": GOALS[0], "overlap": 0.1, "hold_hours": 24.0}
_MOST = {"overlap": 1, "hold_hours": 24 * 365}


def checked_settings(**given: Any) -> dict[str, Any]:
    """Those that are not None, as they are stored."""
    settings = {name: value for name, value in given.items() if value is not None}
    if settings.get("goal", GOALS[0]) not in GOALS:
        raise unknown("goal", settings["goal"], GOALS)
    for name in settings.keys() & _MOST:
        if not isinstance(settings[name], Real) or not 0 <= float(settings[name]) <= _MOST[name]:
            raise UserError(
                f"`{name}` is a number from 0 to {_MOST[name]}, not {settings[name]!r}."
            )
        settings[name] = float(settings[name])
    return settings
