"""Declares components as frozen dataclasses whose arguments are validated by pydantic."""

from typing import Annotated, Any, TypeVar, cast, dataclass_transform

import pydantic

T = TypeVar("T")

Fraction = Annotated[float, pydantic.Field(ge=0, le=1)]
DropRate = Annotated[float, pydantic.Field(ge=0, lt=1)]
Damping = Annotated[float, pydantic.Field(ge=0, lt=1)]  # PageRank's damping factor

_CONFIG = pydantic.ConfigDict(extra="forbid", arbitrary_types_allowed=True, allow_inf_nan=False)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def settings(cls: type[T]) -> type[T]:
    """Make a class a frozen, keyword-only dataclass that validates its fields' types and ranges.

    A component's defaults are in `conf/`, so its fields have none.
    """
    validated = pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=_CONFIG)
    return cast(type[T], validated)


def describe_error(error: pydantic.ValidationError) -> str:
    """Describe the first failure of a pydantic validation in one line."""
    first: Any = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if first["type"] in ("unexpected_keyword_argument", "extra_forbidden"):
        return f"{key} is not one of its settings"
    message = first["msg"].removeprefix("Value error, ")
    return f"{key}={first['input']!r}: {message}" if key else message
