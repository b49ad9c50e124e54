"""Cache keys that cover code: an edit to anything that a result depends on gives a new key."""

import ast
import sys
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from importlib.util import find_spec, resolve_name
from os.path import expanduser, isdir, isfile
from pathlib import Path
from typing import Any, NamedTuple

from graph_al.utils.array_cache import digest
from graph_al.utils.files import CONF, PACKAGE_FOLDER, file_digest

_PACKAGE = "graph_al"


class _Source(NamedTuple):
    key: str  # of the syntax tree, which comments, docstrings and layout do not change
    imports: set[str]  # as written, so some are relative, and some name a function in a module
    texts: set[str]


def fingerprint(settings: Any, *modules: str) -> str:
    """Return a key for `settings`, the files that they name, and the code behind them.

    The code is that of `modules` and of the dotted paths among the settings, such as a `_target_`,
    with all that it imports. An installed library counts by the checksums of its files. Code from
    outside this package also brings in the data files that it names, and the whole package with
    its configs, since it can ask for any component by name.

    Args:
        settings: plain data, nested in lists and mappings.
        modules: names of modules that are imported already.
    """
    texts = set(_texts(settings))
    named = {prefix for text in texts for prefix in _prefixes(text)[:-1] if prefix in sys.modules}
    return digest(settings, _files(texts, Path()), _folders(texts), _code({*modules, *named}))


def _code(roots: set[str]) -> dict[str, Any]:
    followed = {_PACKAGE, *(_top(name) for name in roots)}
    keys: dict[str, Any] = {}
    waiting, outside = set(roots), False
    while waiting:
        name = waiting.pop()
        if name in keys or (_top(name) in sys.stdlib_module_names and name != "__main__"):
            continue
        if _top(name) not in followed and _top(name) in _libraries():
            keys[_top(name)] = _libraries()[_top(name)]
            continue
        waiting.update(_prefixes(name)[:-1])
        keys[name] = None
        path = _path_of(name)
        if path is None:
            if name in roots and not hasattr(sys.modules[name], "__path__"):
                keys[name] = uuid.uuid4().hex  # typed into a notebook, so it cannot be recognised
        elif path.suffix != ".py":
            keys[name] = file_digest(path)
        else:
            source = _parse(path.read_bytes())
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            waiting.update(
                resolve_name(each, package) for each in source.imports if package or each[0] != "."
            )
            keys[name] = source.key
            if _top(name) != _PACKAGE:
                outside = True
                keys[name] = [
                    source.key,
                    *(_files(source.texts, at) for at in (Path(), path.parent)),
                ]
    if outside:
        ours = sorted(PACKAGE_FOLDER.rglob("*.py"))
        keys[_PACKAGE] = [_parse(path.read_bytes()).key for path in ours]
        keys[f"{_PACKAGE}.conf"] = [file_digest(path) for path in sorted(CONF.glob("*/*.yaml"))]
    return {name: key for name, key in keys.items() if key}


def _path_of(name: str) -> Path | None:
    """A module's file, found without importing it."""
    if name == "__main__":
        script = getattr(sys.modules[name], "__file__", None)
        return Path(script) if script and Path(script).is_file() else None
    top, *inner = _prefixes(name)
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    for each in inner:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(each.rpartition(".")[2], list(folders)) if folders else None
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


@cache
def _parse(text: bytes) -> _Source:
    tree = ast.parse(text)
    imports: set[str] = set()
    texts: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            node.body = []
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            home = "." * node.level + (f"{node.module}." if node.module else "")
            imports.update(home + alias.name for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.add(node.value)
    return _Source(digest(ast.dump(tree)), imports, texts)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@cache
def _libraries() -> dict[str, str]:
    """For each installed top-level module, a key for the checksums that its installer recorded."""
    records = defaultdict(list)
    for distribution in distributions():
        for line in (distribution.read_text("RECORD") or "").splitlines():
            if ",sha256=" in line:
                records[_top(line.partition("/")[0])].append(line)
    return {top: digest("".join(sorted(lines))) for top, lines in records.items()}


def _files(texts: set[str], folder: Path) -> dict[str, str]:
    """Keys for the files that any of the texts names. pathlib would raise for some texts."""
    paths = {text: folder / expanduser(text) for text in texts}  # noqa: PTH111
    return {text: file_digest(path) for text, path in paths.items() if isfile(path)}  # noqa: PTH113


def _folders(texts: set[str]) -> dict[str, list[str]]:
    """Likewise for folders. A bare word, such as `test`, is not taken for one."""
    paths = {text: expanduser(text) for text in texts if "/" in text and text.strip("./")}  # noqa: PTH111
    return {
        text: [file_digest(file) for file in sorted(Path(path).rglob("*")) if file.is_file()]
        for text, path in paths.items()
        if isdir(path)  # noqa: PTH112
    }


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _prefixes(dotted: str) -> list[str]:
    parts = dotted.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _top(dotted: str) -> str:
    return dotted.partition(".")[0]
