"""`predict`: a label for every node."""

from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from graph_al.errors import UserError
from graph_al.label.classes import SEPARATOR
from graph_al.label.durable import check_output, written_whole
from graph_al.label.history import History
from graph_al.label.prepared import stored_channels
from graph_al.label.sheet import PREDICTION_COLUMNS, check_replaceable
from graph_al.label.store import Store
from graph_al.label.wording import counted
from graph_al.label.writing import write_csv


def predict(store: Store, out: Path) -> None:
    check_output(out, (".csv", ".parquet"))
    check_replaceable(out, store, by_predictions=True)
    history = History.of(store)
    if not history.labels or not history.classes.names:
        raise UserError("There are no labels to predict from. Run next, fill in the sheet, add it.")

    from graph_al.label.model import Model

    model = Model(stored_channels(store.folder, len(history.classes.names)), history.classes)
    predicted = model.predict(history.labels)
    answers = predicted.answers()
    confidence = predicted.confidence.astype(float).round(4).tolist()
    sources = ["predicted"] * store.size
    for node, answer in history.labels.items():
        answers[node], confidence[node], sources[node] = answer, 1.0, "given"
    labels = [SEPARATOR.join(answer) for answer in answers]

    columns = dict(zip(PREDICTION_COLUMNS, (store.ids(), labels, confidence, sources), strict=True))
    if out.suffix.lower() == ".parquet":
        with written_whole(out) as scratch:
            pq.write_table(pa.table(columns), scratch)
    else:
        write_csv(out, chain([list(columns)], zip(*columns.values(), strict=True)))
    given = len(history.labels)
    print(
        f"Wrote {counted(store.size, 'node')} to {out}: "
        f"{given:,} given and {store.size - given:,} predicted."
    )
