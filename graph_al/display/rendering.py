"""Set up Jinja, with filters that give each class a colour and a shape."""

import math

import jinja2

from graph_al.display.status import find_confusion
from graph_al.ingest.classes import format_answer

_GOLDEN_ANGLE = 137.5  # hues this far apart stay distinct for many classes
# SVG paths around the origin, of radius 1 or so: circle, square, triangle, diamond, cross, wedge.
_SHAPES = (
    "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
    "M-.9-.9h1.8v1.8h-1.8z",
    "M0-1.2L1.15.9h-2.3z",
    "M0-1.25L1.25 0L0 1.25L-1.25 0z",
    "M-.4-1.1h.8v.7h.7v.8h-.7v.7h-.8v-.7h-.7v-.8h.7z",
    "M0 1.2L1.15-.9h-2.3z",
)


def load_templates(package: str) -> jinja2.Environment:
    """Return an autoescaping Jinja environment for a package's templates and the shared ones."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (package, __package__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "written": format_answer,
        "colour": _class_colour,
        "shape": _class_shape,
        "round_tick": _round_tick,
    }
    environment.filters |= {"percent": "{:.0%}".format, "number": "{:,}".format}
    environment.globals["find_confusion"] = find_confusion
    return environment


def _round_tick(step: float) -> int:
    """Round the distance between an axis's ticks up to one significant digit."""
    unit = 10 ** (len(str(int(step))) - 1)
    return math.ceil(step / unit) * unit


def _class_colour(index: int) -> str:
    return f"hsl({(210 + index * _GOLDEN_ANGLE) % 360:.0f} 65% 48%)"


def _class_shape(index: int) -> str:
    return _SHAPES[index % len(_SHAPES)]
