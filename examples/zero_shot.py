"""A pretrained zero-shot model answers first, and a person rechecks.

python examples/zero_shot.py PROJECT COLUMN [COUNT]

The project's classes need names that say what they are. The model is downloaded once (1.6 GB).
"""

import sys
from collections.abc import Callable

from graph_al import Project
from graph_al.exchange.sheets import write_batch

MODEL = "facebook/bart-large-mnli"
BATCH = 20

Guess = Callable[[list[str], list[str]], list[str]]  # from texts and classes to a class for each


def zero_shot() -> Guess:
    """Load the model, and return a function that classifies texts."""
    from transformers import pipeline

    classify = pipeline("zero-shot-classification", MODEL)
    return lambda texts, classes: [classify(text, classes)["labels"][0] for text in texts]


def answer_first(project: Project, column: str, count: int, guess: Guess) -> None:
    """Have the model answer `count` nodes from `column`, and write a sheet for rechecking."""
    for done in range(0, count, BATCH):
        questions = project.questions(min(BATCH, count - done), annotator=MODEL)
        texts = [question.details[column] or str(question.node) for question in questions]
        nodes, answers = [question.node for question in questions], guess(texts, project.classes)
        # The role makes them evidence and not labels, so the nodes stay open for people.
        project.tell(nodes, answers, annotator=MODEL, role="model")
    # The answers that the graph contradicts come first. Answers to this sheet are rulings.
    write_batch(project, "recheck.csv", BATCH, recheck=True)


if __name__ == "__main__":
    folder, column, count = [*sys.argv[1:], "100"][:3]
    answer_first(Project.open(folder), column, int(count), zero_shot())
    print(f"Fill in recheck.csv, and run: graph-al label add {folder} recheck.csv")
