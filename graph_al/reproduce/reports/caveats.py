"""Lists what a reader must know of a table's jobs: their protocols, data and strategies."""

from collections import defaultdict
from collections.abc import Iterator

from graph_al.experiment.results import Results
from graph_al.experiment.summary import format_strategy_note
from graph_al.reproduce.cell import NOT_RUN, Cell
from graph_al.reproduce.figures.base import TitleLookup
from graph_al.utils.messages import format_count


def list_caveats(cells: list[Cell], title_of: TitleLookup) -> list[str]:
    """Return a table caption's sentences on the protocols, datasets and strategies of its cells.

    A sentence that holds for only some of the datasets begins with their titles.
    """
    jobs = [results | {"dataset": cell.dataset} for cell in cells for results in cell.results]
    datasets_of: dict[str, dict[str, None]] = defaultdict(dict)  # ordered sets
    for results in jobs:
        for sentence in filter(None, _describe_protocol_and_dataset(results)):
            datasets_of[sentence][results["dataset"]] = None
    count = len({results["dataset"] for results in jobs})
    caveats = [
        sentence if len(datasets) == count else f"{', '.join(map(title_of, datasets))}: {sentence}"
        for sentence, datasets in datasets_of.items()
    ]
    caveats += dict.fromkeys(filter(None, map(format_strategy_note, jobs)))
    if waiting := sum(cell.error == NOT_RUN for cell in cells):
        caveats.append(f"A partial report: {waiting} of {len(cells)} cells have not run yet.")
    return caveats


def _describe_protocol_and_dataset(results: Results) -> Iterator[str]:
    """Yield sentences on a job's split and initial labels, and its note on the dataset."""
    if results["protocol"].get("split") == "public":
        yield "The validation and test nodes are those of the public split."
    if initial := results["protocol"].get("initial_per_class"):
        yield f"The budget includes {format_count(initial, 'initial label')} per class."
    yield results["dataset_note"]
