"""Write a batch as Label Studio's tasks, with the labelling config that shows them."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from graph_al.annotations.votes import REVIEWER
from graph_al.exchange.safe_output import check_output, write_output
from graph_al.ingest.classes import Classes
from graph_al.project import Project
from graph_al.utils.errors import UserError

if TYPE_CHECKING:
    from graph_al.project import Question

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TEXT_TAG = "shown"  # the tag that the answers refer to


def config_path(tasks: Path) -> Path:
    """Return the path of the labelling config that goes with a file of tasks."""
    return tasks.with_suffix(".xml")


def write_tasks(project: Project, path: Path, count: int, **options: Any) -> "list[Question]":
    """Write the next questions as tasks, and their labelling config to `config_path(path)`.

    Args:
        project: the project to ask.
        path: a `.json` file.
        count, options: as for `Project.questions`.

    Returns:
        The questions, in the order of the tasks.

    Raises:
        UserError: if either file would overwrite someone's work, the classes cannot be offered, or
            there is nothing to ask.
    """
    check_output(project, config_path(path), (".xml",))
    config = _build_config(project.snapshot().classes)
    questions = project.questions(count, **options)
    extra = {}
    if annotator := project.snapshot().spelling(str(options.get("annotator") or "")):
        extra["drawn_for"] = annotator
    elif options.get("recheck"):  # the answers will come from accounts that hold no recheck
        extra["answered_as"] = REVIEWER
    tasks = [_build_task(question, extra) for question in questions]
    text = json.dumps(tasks, ensure_ascii=False, indent=1)
    write_output(project, config_path(path), "config", lambda file: file.write_bytes(config))
    write_output(project, path, "batch", lambda file: file.write_bytes(f"{text}\n".encode()))
    return questions


def _build_task(question: "Question", extra: dict[str, str]) -> dict[str, Any]:
    """Return one task, with the `extra` fields and any suggestion as its prediction.

    The user's columns are joined into one text, so that their names cannot clash with those of the
    config or of an export.
    """
    details = (f"{name}: {text}" for name, text in question.details.items())
    data = {
        "node": str(question.node),
        "text": "\n".join([f"node: {question.node}", *details]),
        "exact_node": f"[{question.node}]",  # no spreadsheet takes this for a number or a date
        **extra,
    }
    if question.suggested is None:
        return {"data": data}
    tag = {"from_name": "label", "to_name": _TEXT_TAG, "type": "choices"}
    result = [{**tag, "value": {"choices": question.suggested}}] if question.suggested else []
    prediction = {"model_version": "graph_al", "score": question.confidence, "result": result}
    return {"data": data, "predictions": [prediction]}


def _build_config(classes: Classes) -> bytes:
    """Return the XML labelling config, with the node's text, the classes and a field for a note."""
    if not classes.names:
        raise UserError(
            "Label Studio offers a fixed list of classes, and the project has none yet. "
            "Add a first sheet, naming each `new_class`."
        )
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Text", name=_TEXT_TAG, value="$text")
    single = {"choice": "single", "required": "true"}
    kind = {"choice": "multiple"} if classes.multilabel else single
    choices = ElementTree.SubElement(
        view, "Choices", {"name": "label", "toName": _TEXT_TAG, **kind}
    )
    for name in classes.names:
        if _NOT_IN_XML.search(name):
            raise UserError(f"Rename the class {name!r}: XML cannot hold a control character.")
        # Label Studio reads $word as a variable, but not across the joiner. It saves the alias.
        spelling = {"value": name.replace("$", "$\N{WORD JOINER}"), "alias": name}
        ElementTree.SubElement(choices, "Choice", spelling if "$" in name else {"value": name})
    note = {"placeholder": "Note (optional)", "maxSubmissions": "1", "editable": "true"}
    ElementTree.SubElement(view, "TextArea", {"name": "note", "toName": _TEXT_TAG, **note})
    ElementTree.indent(view)
    return f"{ElementTree.tostring(view, 'unicode')}\n".encode()
