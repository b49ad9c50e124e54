"""The command line. Each command imports only what it needs, so that the light ones are quick."""

import argparse
import csv
import io
import sqlite3
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import NoReturn

from graph_al.errors import UserError
from graph_al.label.store import Store, opened
from graph_al.label.wording import counted

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        if options.command == "init":
            _init(options)
        else:
            with opened(options.project) as store:
                _run(store, options)
    except UserError as error:
        sys.exit(f"Error: {error}")
    except sqlite3.Error as error:
        sys.exit(
            f"Error: {options.project}: {error}. No answer was changed.\n"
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


def _init(options: argparse.Namespace) -> None:
    from graph_al.label.create import init
    from graph_al.label.inputs.assemble import Sources

    sources = Sources(**{field.name: getattr(options, field.name) for field in fields(Sources)})
    init(options.project, sources, options.seed)


def _run(store: Store, options: argparse.Namespace) -> None:
    if options.command == "next":
        from graph_al.label.batch import next_batch

        next_batch(store, options.n, options.out, options.audit)
    elif options.command == "add":
        from graph_al.label.add import add

        add(store, options.sheet, options.new_class)
    elif options.command == "status":
        from graph_al.label.status import status

        status(store, options.html)
    elif options.command == "predict":
        from graph_al.label.predict import predict

        predict(store, options.out)
    else:
        with store.transaction(writing=True):
            undone = store.undo()
        print(f"Took back the {counted(len(undone.answers), 'answer')} from {undone.source}.")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}\nSee {self.prog} --help.\n")


def _names(text: str) -> list[str]:
    line, separator = text.replace("\n", " "), "," if "," in text else ";"
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [name.strip() for name in row if name.strip()]


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) < 2**32:
            raise argparse.ArgumentTypeError(f"give a whole number from {least}, not {text!r}")
        return int(text)

    return whole_number


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "python -m graph_al.label",
        description="Label a few well-chosen nodes of your graph, and get a label for every node.",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> Callable[..., object]:
        own = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        own.add_argument("project", type=_path, metavar="PROJECT", help="the project's folder")
        return own.add_argument

    option = command("init", "make a project from your files")
    file = {"type": _path, "metavar": "FILE"}
    option("--edges", **file, required=True, help="a table with two ends a row, GraphML or GEXF")
    option("--nodes", **file, help="a table with a row for each node; its columns become features")
    option("--features", **file, help=".npy, sparse .npz, a JSON map, or a long or wide table")
    option("--classes", type=_names, default=[], metavar="A,B,C", help="default: those labelled")
    option("--multilabel", action="store_true", help="a node may have any number of classes")
    option("--edge-columns", type=_names, default=[], metavar="A,B", help="the ends' columns")
    option("--id-column", metavar="C", help="default: the one called id or node, else the first")
    columns = {"action": "append", "default": [], "metavar": "C"}
    option("--label-column", **columns, help="known labels; repeat it, or say all, for 0/1 columns")
    option("--text-column", **columns, help="read as words; may be repeated")
    option("--ignore-column", **columns, help="neither used nor shown; may be repeated")
    option("--seed", type=_at_least(0), default=0, help="of the picks (default: 0)")

    option = command("next", "write a sheet with the nodes to label next")
    option("-n", type=_at_least(1), default=20, help="how many (default: 20)")
    option("--out", **file, default="batch.csv", help=".csv or .xlsx (default: batch.csv)")
    option("--audit", action="store_true", help="draw them at random, to measure the accuracy")

    option = command("add", "take in a sheet's answers, all or none")
    option("sheet", **file, help="a table with the columns node and label; ? skips a node")
    option("--new-class", **columns, help="add this class; may be repeated")

    command("undo", "take back the last add")

    option = command("status", "show the progress, and whether more labels are likely to pay")
    option("--html", **file, help="also write a page with the curve and a map of the graph")

    option = command("predict", "write a label for every node")
    option("--out", **file, default="all.csv", help=".csv or .parquet (default: all.csv)")
    return parser
