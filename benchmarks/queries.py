"""Time look-ahead's queries against the first release, and as batches grow.

Run as a script, this file also has to work under that release, so it uses only names that both
versions have.
"""

import json
import time

import pandas as pd
from threadpoolctl import threadpool_limits

from graph_al import ActiveLearner
from graph_al.presets import preset

_SPANS = {"1 label at a time, to 100": (1, 100), "1, to 300": (1, 300), "20, to 300": (20, 300)}
_REPEATS = 3


def query_seconds() -> dict[str, float]:
    """Return the CPU seconds of a query on Pubmed in each scenario, the least of a few repeats."""
    data = preset("dataset", "pubmed").load().targets[0]
    truth = data.labels.argmax(axis=1)

    def measure(batch: int, total: int) -> float:
        learner, seconds = ActiveLearner(data.graph, range(3)), 0.0
        for _ in range(total // batch):
            start = time.process_time()
            nodes = learner.ask(batch)
            seconds += time.process_time() - start
            learner.tell(nodes, truth[nodes])
        return seconds / (total // batch)

    spans = _SPANS | {f"a batch of {size}": (size, size) for size in (200, 2000)}
    with threadpool_limits(1):
        return {name: min(measure(*span) for _ in range(_REPEATS)) for name, span in spans.items()}


def main() -> None:
    """Print the times under both versions, and how they grow with the batch."""
    from benchmarks.release import CHECKOUT, output_of, released_code

    with released_code() as release:
        before, now = (output_of(__file__, code) for code in (release, CHECKOUT))
    table = 1000 * pd.DataFrame({"release": before, "now": now})
    table["ratio"] = table.now / table.release
    print(f"Milliseconds for a query on Pubmed:\n{table.round(2)}")
    growth = (table.iloc[-1] / table.iloc[-2])[["release", "now"]]
    print(f"A batch of 2,000 against one of 200:\n{growth.round(1).to_string()}\n")


if __name__ == "__main__":
    print(json.dumps(query_seconds()))
