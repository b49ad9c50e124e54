"""Components as frozen dataclasses whose arguments are checked against their annotations."""

from typing import Annotated, Any, TypeVar, cast, dataclass_transform

import pydantic

T = TypeVar("T")

Fraction = Annotated[float, pydantic.Field(ge=0, le=1)]
DropRate = Annotated[float, pydantic.Field(ge=0, lt=1)]

_CHECKS = pydantic.ConfigDict(extra="forbid", arbitrary_types_allowed=True, allow_inf_nan=False)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def settings(cls: type[T]) -> type[T]:
    """Declare a component. Its defaults stand in `conf/`, so its fields have none."""
    checked = pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=_CHECKS)
    return cast(type[T], checked)


def explain(error: pydantic.ValidationError) -> str:
    """The first complaint of a failed check, in one line."""
    first: Any = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if first["type"] in ("unexpected_keyword_argument", "extra_forbidden"):
        return f"{key} is not one of its settings"
    message = first["msg"].removeprefix("Value error, ")
    return f"{key}={first['input']!r}: {message}" if key else message
