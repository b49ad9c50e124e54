"""A batch as Label Studio's tasks, and the labelling config that shows them."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from graph_al.exchange.overwriting import check_output, write_output
from graph_al.ingest.classes import Classes
from graph_al.project.project import Project
from graph_al.project.votes import REVIEWER
from graph_al.utils.errors import UserError

if TYPE_CHECKING:
    from graph_al.project.asking import Question

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SHOWN = "shown"  # the tag that the answers refer to


def config_path(tasks: Path) -> Path:
    """Where the labelling config for a file of tasks goes."""
    return tasks.with_suffix(".xml")


def write_tasks(project: Project, path: Path, count: int, **options: Any) -> "list[Question]":
    """Write the next questions as tasks, and their config to `config_path`; return the questions.

    Args:
        count, options: as for `Project.questions`.

    Raises:
        UserError: if either file would replace work, the classes cannot be offered, or there is
            nothing to ask.
    """
    check_output(project, config_path(path), (".xml",))
    config = _config(project.store.state().history.classes)
    questions = project.questions(count, **options)
    marks = {}
    if annotator := str(options.get("annotator") or "").strip():
        marks["drawn_for"] = annotator
    elif options.get("recheck"):  # its answers will bear an account's name, which holds no node
        marks["answered_as"] = REVIEWER
    tasks = json.dumps([_task(own, marks) for own in questions], ensure_ascii=False, indent=1)
    write_output(project, config_path(path), "config", lambda to: to.write_bytes(config))
    write_output(project, path, "batch", lambda to: to.write_bytes(f"{tasks}\n".encode()))
    return questions


def _task(question: "Question", marks: dict[str, str]) -> dict[str, Any]:
    """The user's columns are one text, so that no name of theirs meets the config or an export."""
    details = (f"{name}: {text}" for name, text in question.details.items())
    data = {
        "node": str(question.node),
        "text": "\n".join([f"node: {question.node}", *details]),
        "exact_node": f"[{question.node}]",  # no spreadsheet takes this for a number or a date
        **marks,
    }
    if question.suggested is None:
        return {"data": data}
    result = [_choices(question.suggested)] if question.suggested else []
    guess = {"model_version": "graph_al", "score": question.confidence, "result": result}
    return {"data": data, "predictions": [guess]}


def _choices(names: Sequence[str]) -> dict[str, Any]:
    return {"from_name": "label", "to_name": _SHOWN, "type": "choices", "value": {"choices": names}}


def _config(classes: Classes) -> bytes:
    if not classes.names:
        raise UserError(
            "Label Studio offers a fixed list of classes, and the project has none yet. "
            "Add a first sheet, naming each `new_class`."
        )
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Text", name=_SHOWN, value="$text")
    kind = (
        {"choice": "multiple"} if classes.multilabel else {"choice": "single", "required": "true"}
    )
    choices = ElementTree.SubElement(view, "Choices", {"name": "label", "toName": _SHOWN, **kind})
    for name in classes.names:
        if _NOT_IN_XML.search(name):
            raise UserError(f"Rename the class {name!r}: XML cannot hold a control character.")
        # Label Studio reads $word as a variable, but not across the joiner. It saves the alias.
        spelling = {"value": name.replace("$", "$\N{WORD JOINER}"), "alias": name}
        ElementTree.SubElement(choices, "Choice", spelling if "$" in name else {"value": name})
    note = {"placeholder": "Note (optional)", "maxSubmissions": "1", "editable": "true"}
    ElementTree.SubElement(view, "TextArea", {"name": "note", "toName": _SHOWN, **note})
    ElementTree.indent(view)
    return f"{ElementTree.tostring(view, 'unicode')}\n".encode()
