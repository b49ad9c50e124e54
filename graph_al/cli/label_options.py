"""Define the subcommands and options of `graph-al label`."""

import csv
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from graph_al.ingest.sources import EDGE_FORMATS, FEATURE_KINDS
from graph_al.project.settings import DEFAULTS, GOALS

AddOption = Callable[..., object]


class _Parser(ArgumentParser):
    """This parser reports a mistake briefly, without the whole usage text."""

    def error(self, message: str) -> NoReturn:
        """Print the message and exit with status 2."""
        self.exit(2, f"Error: {message}\nSee {self.prog} --help.\n")


def _name_list(text: str) -> list[str]:
    """Split a list of names at commas or, if it has none, at semicolons. Names may be quoted."""
    line, separator = text.replace("\n", " "), "," if "," in text else ";"
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [name.strip() for name in row if name.strip()]


def _at_least(minimum: int) -> Callable[[str], int]:
    """Return an argument type for whole numbers from `minimum` to below 2³²."""

    def whole_number(text: str) -> int:
        if not text.isdecimal() or not minimum <= int(text) < 2**32:
            raise ArgumentTypeError(f"give a whole number from {minimum}, not {text!r}")
        return int(text)

    return whole_number


def _path(text: str) -> Path:
    return Path(text).expanduser()


_FILE: dict[str, Any] = {"type": _path, "metavar": "FILE"}
_FILES = _FILE | {"action": "append"}
_COLUMNS: dict[str, Any] = {"action": "append", "metavar": "C"}
_PAIR: dict[str, Any] = {"type": _name_list, "metavar": "A,B"}
_SWITCH: dict[str, Any] = {"action": "store_true", "default": None}


def build_parser() -> ArgumentParser:
    """Build the argument parser of `graph-al label`."""
    root = _Parser(
        "graph-al label",
        description="Label a few well-chosen nodes of your graph, and get a label for every node.",
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        sub.add_argument("project", type=_path, metavar="PROJECT", help="the project's folder")
        return sub

    init = command("init", "make a project from your files")
    _add_input_options(init)
    option: AddOption = init.add_argument_group("the model").add_argument
    _add_settings_options(option)
    option("--seed", type=_at_least(0), help="the random seed of the picks (default: 0)")

    option = command("next", "write a sheet with the nodes to label next").add_argument
    option("-n", type=_at_least(1), default=20, help="how many (default: 20)")
    option(
        "--out",
        **_FILE,
        default="batch.csv",
        help=".csv, .xlsx, or .json for Label Studio (default: batch.csv)",
    )
    option("--audit", action="store_true", help="draw them at random, to measure the accuracy")
    option(
        "--stratify",
        action=BooleanOptionalAction,
        help="audit equally many of each predicted class (default: if the goal is balanced)",
    )
    option("--find", metavar="CLASS", help="ask for likely members of this class")
    option("--recheck", action="store_true", help="ask for rulings on disputed and doubted nodes")
    option("--annotator", metavar="NAME", help="who will answer; the nodes are then theirs")

    option = command("add", "add a sheet's answers, all or none").add_argument
    option("sheet", **_FILE, help="a table with the columns node and label; ? skips a node")
    option("--new-class", **_COLUMNS, default=[], help="add this class; may be repeated")
    option("--annotator", metavar="NAME", help="who answered, where the sheet does not say")
    option("--role", choices=("model", "reviewer"), help="a program answered, or these are rulings")
    option("--label-column", metavar="C", help="the answers' column (default: label)")
    _add_text_options(option)

    option = command("status", "show the progress, and whether more labels will help").add_argument
    option("--html", **_FILE, help="also write a page with the curve and a map of the graph")
    option("--json", action="store_true", help="print it as one JSON object")

    option = command("predict", "write a label for every node").add_argument
    option("--out", **_FILE, default="all.csv", help=".csv or .parquet (default: all.csv)")
    option("--probabilities", action="store_true", help="add a column p:CLASS for each class")

    option = command("export", "write every vote and skip").add_argument
    option("--out", **_FILE, default="votes.csv", help=".csv or .parquet (default: votes.csv)")

    _add_server_options(command("serve", "label in the browser, alone or as a team").add_argument)
    demo = commands.add_parser("demo", help="serve a project of handwritten digits, to try it")
    option = demo.add_argument
    option("project", nargs="?", type=_path, default="digits", help="its folder (default: digits)")
    _add_server_options(option)

    option = command("invite", "make an invitation link for an annotator").add_argument
    option("name", metavar="NAME")
    option("--reviewer", action="store_true", help="they may also rule, search and download")
    option("--url", default="", help="the address that serve prints, to start the link with")
    command("revoke", "revoke an annotator's link").add_argument("name", metavar="NAME")

    _add_input_options(command("update", "replace all or part of the graph, and keep every answer"))

    command("history", "list the adds and merges, with their numbers")
    option = command("undo", "take back an add or a merge").add_argument
    option("number", nargs="?", type=_at_least(1), help="from history (default: the last add)")

    option = command("rename", "give a class another name").add_argument
    option("old", metavar="OLD")
    option("new", metavar="NEW")

    option = command("merge", "make several classes one").add_argument
    option("classes", nargs="+", metavar="CLASS")
    option("--into", required=True, metavar="CLASS", help="an old class, or a new name")

    _add_settings_options(command("configure", "show or change the settings").add_argument)
    return root


def _add_input_options(command: ArgumentParser) -> None:
    """Add the options that name the input files and say how to read them."""
    group = command.add_argument_group("files", "The first three may be repeated.")
    option: AddOption = group.add_argument
    option("--edges", **_FILES, help="a table, a matrix, GraphML, GEXF, GML, Pajek, SIF or JSON")
    option("--nodes", **_FILES, help="a table with a row per node; its columns become features")
    option("--features", **_FILES, help=".npy, sparse .npz, a JSON map, or a long or wide table")
    option(
        "--spec", **_FILE, help="the meta.yaml of DGL's CSVDataset, for several kinds and relations"
    )

    option = command.add_argument_group("what to label").add_argument
    option("--classes", type=_name_list, metavar="A,B,C", help="default: those of the labels")
    option("--multilabel", **_SWITCH, help="a node may have any number of classes")
    option("--label-column", **_COLUMNS, help="known labels; for 0/1 columns, repeat or say all")
    option("--missing-label", action="append", metavar="TEXT", help="text that means no label")
    option("--ends", **_PAIR, action="append", help="the kinds of node at the edges' ends")
    option("--target", metavar="KIND", help="the kind that is asked for and predicted")
    option("--only", action="append", metavar="C=VALUE", help="ask for and predict only such nodes")

    option = command.add_argument_group("text").add_argument
    option("--embed", **_COLUMNS, help="run a sentence model on this column; may be repeated")
    option("--embed-model", metavar="M", help="its name on the Hugging Face hub, or its folder")
    option(
        "--describe",
        action="append",
        metavar="CLASS=TEXT",
        help="what a class is about, where its name does not say; may be repeated",
    )

    option = command.add_argument_group("where a guess is wrong").add_argument
    option("--id-column", metavar="C", help="default: the one called id or node, else the first")
    option("--text-column", **_COLUMNS, help="read as words; may be repeated")
    option("--ignore-column", **_COLUMNS, help="neither used nor kept; may be repeated")
    option("--feature-kind", choices=FEATURE_KINDS, help="what the files of features hold")
    option("--edge-columns", **_PAIR, help="the ends' columns")
    option("--weight-column", metavar="C", help="the edges' values, or none")
    option("--type-column", metavar="C", help="the edges' types, or none")
    option("--edge-format", choices=EDGE_FORMATS, help="how to read a table of edges")
    option("--undirected", **_SWITCH, help="ignore the edges' direction")
    option("--header", action=BooleanOptionalAction, help="whether tables have a header row")
    _add_text_options(option)


def _add_server_options(option: AddOption) -> None:
    option("--port", type=_at_least(0), default=8000, metavar="N", help="default: 8000")
    option("--host", default="127.0.0.1", metavar="H", help="any but loopback requires links")
    option("--public-url", metavar="URL", help="a proxy's address; this requires links")


def _add_text_options(option: AddOption) -> None:
    option("--delimiter", metavar="D", help="one character, tab or space")
    option("--encoding", metavar="E", help="the text files' encoding, such as cp1250")


def _add_settings_options(option: AddOption) -> None:
    option(
        "--strategy", metavar="S", help="a name (initially lookahead), class, YAML file or policy"
    )
    option("--classifier", metavar="C", help="a name (initially diffusion), class or YAML file")
    option("--goal", choices=GOALS, help="balanced is for macro-F1, as with a rare class")
    for name, purpose in (
        ("overlap", "the share of nodes that two annotators get"),
        ("hold_hours", "how long a node waits for its annotator"),
    ):
        flag = f"--{name.replace('_', '-')}"
        option(flag, type=float, metavar="X", help=f"{purpose} (initially {DEFAULTS[name]:g})")
