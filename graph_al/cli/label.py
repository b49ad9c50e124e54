"""`graph-al label`. Each command imports only what it needs, so that the light ones are quick."""

import io
import json
import sqlite3
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from graph_al.cli import label_text as text
from graph_al.cli import serving
from graph_al.cli.label_options import parser
from graph_al.project.project import Project
from graph_al.utils.errors import UserError

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = {
        key: own for key, own in vars(parser().parse_args(arguments)).items() if own is not None
    }
    command, folder = options.pop("command"), options.pop("project")
    try:
        project = folder if command in ("init", "demo") else Project.open(folder)
        print(*_COMMANDS[command](project, **options), sep="\n")
    except UserError as error:
        sys.exit(f"Error: {text.with_flags(str(error))}")
    except sqlite3.Error as error:
        sys.exit(
            f"Error: {folder}: {error}. No answer was changed.\n"
            "Check the free space and the permissions, and that no other program holds the project."
        )
    except OSError as error:
        sys.exit(
            f"Error: {error}.\nCheck the path, its permissions and the free space, "
            "and close the file in other programs."
        )
    except MemoryError:
        sys.exit(
            "Error: this machine ran out of memory. Use fewer features or a part of the graph."
        )
    except KeyboardInterrupt:
        print("Interrupted. Nothing is half done; run the command again.", file=sys.stderr)
        sys.exit(_INTERRUPTED)


def _init(folder: Path, **options: Any) -> Iterable[str]:
    return text.created(folder, Project.create(folder, **options).report)


def _update(project: Project, **options: Any) -> Iterable[str]:
    return text.updated(project.update(**options))


def _next(project: Project, n: int, out: Path, **options: Any) -> Iterable[str]:
    from graph_al.exchange.sheets import write_batch

    questions = write_batch(project, out, n, **options)
    return text.asked(
        len(questions), n, out, options["audit"], project.store.state().history.classes
    )


def _add(project: Project, sheet: Path, new_class: list[str], **options: Any) -> Iterable[str]:
    from graph_al.exchange.sheets import add_sheet

    return text.added(add_sheet(project, sheet, new_classes=new_class, **options))


def _status(project: Project, html: Path | None = None, **options: bool) -> Iterable[str]:
    from graph_al.cli.status_text import as_text

    if html:
        from graph_al.cli.page import write_page

    status = write_page(project, html) if html else project.status()
    if options["json"]:
        return [json.dumps(asdict(status), ensure_ascii=False)]
    return [as_text(status), *([f"\nWrote {html}."] if html else [])]


def _predict(project: Project, out: Path, probabilities: bool) -> Iterable[str]:
    from graph_al.exchange.sheets import stream_predictions

    sources = stream_predictions(project, out, probabilities)
    return text.predicted(sources.total(), sources["given"], sources["model-labelled"], out)


def _export(project: Project, out: Path) -> Iterable[str]:
    from graph_al.exchange.sheets import write_votes

    return text.exported(len(write_votes(project, out)), out)


def _history(project: Project) -> Iterable[str]:
    return text.history(project.changes())


def _undo(project: Project, number: int | None = None) -> Iterable[str]:
    return text.undone(project.undo(number))


def _rename(project: Project, old: str, new: str) -> Iterable[str]:
    project.rename_class(old, new)
    return text.classes(project.classes)


def _merge(project: Project, classes: list[str], into: str) -> Iterable[str]:
    number = project.merge_classes(classes, into).number
    return [*text.classes(project.classes), f"This is change {number}, which undo can take back."]


def _configure(project: Project, **options: Any) -> Iterable[str]:
    return text.settings(project.configure(**options))


_COMMANDS: dict[str, Any] = {
    command.__name__.lstrip("_"): command
    for command in (
        _init,
        _update,
        _next,
        _add,
        _status,
        _predict,
        _export,
        _history,
        _undo,
        _rename,
        _merge,
        _configure,
        serving.serve,
        serving.demo,
        serving.invite,
        serving.revoke,
    )
}
