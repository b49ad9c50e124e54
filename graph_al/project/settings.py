"""Defines and validates a project's goal, overlap and hold time."""

from numbers import Real
from typing import Any

from graph_al.utils.errors import UserError, unknown_name

GOALS = ("accuracy", "balanced")
DEFAULTS: dict[str, Any] = {"goal": GOALS[0], "overlap": 0.1, "hold_hours": 24.0}
_MAXIMA = {"overlap": 1, "hold_hours": 24 * 365}


def parse_settings(**values: Any) -> dict[str, Any]:
    """Return the settings that are not None, in stored form. Raises `UserError` for a bad one."""
    settings = {name: value for name, value in values.items() if value is not None}
    if settings.get("goal", GOALS[0]) not in GOALS:
        raise unknown_name("goal", settings["goal"], GOALS)
    for name in settings.keys() & _MAXIMA:
        value = settings[name]
        if not isinstance(value, Real) or not 0 <= float(value) <= _MAXIMA[name]:
            raise UserError(f"`{name}` is a number from 0 to {_MAXIMA[name]}, not {value!r}.")
        settings[name] = float(value)
    return settings
