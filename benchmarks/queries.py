"""What look-ahead's queries cost: against the release, and as batches grow."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from graph_al import ActiveLearner
from graph_al.presets import preset

_SPANS = {"1 label at a time, to 100": (1, 100), "1, to 300": (1, 300), "20, to 300": (20, 300)}
_REPEATS = 3


def query_seconds() -> dict[str, float]:
    """Processor time on Pubmed, the least of a few repeats. It also runs under the release."""
    data = preset("dataset", "pubmed").load().targets[0]
    truth = data.labels.argmax(axis=1)

    def asking(batch: int, total: int) -> float:
        learner, seconds = ActiveLearner(data.graph, range(3)), 0.0
        for _ in range(total // batch):
            start = time.process_time()
            nodes = learner.ask(batch)
            seconds += time.process_time() - start
            learner.tell(nodes, truth[nodes])
        return seconds / (total // batch)

    spans = _SPANS | {f"a batch of {size}": (size, size) for size in (200, 2000)}
    with threadpool_limits(1):
        return {name: min(asking(*span) for _ in range(_REPEATS)) for name, span in spans.items()}


def main() -> None:
    from benchmarks.release import CHECKOUT, released_code

    def measured(folder: Path) -> dict[str, float]:
        script = Path(__file__).read_text("utf-8")
        return json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=folder))

    with released_code() as release:
        table = 1000 * pd.DataFrame({"release": measured(release), "now": measured(CHECKOUT)})
    table["ratio"] = table.now / table.release
    print(f"Milliseconds for a query on Pubmed:\n{table.round(2)}")
    growth = (table.iloc[-1] / table.iloc[-2])[["release", "now"]]
    print(f"A batch of 2,000 against one of 200:\n{growth.round(1).to_string()}\n")


if __name__ == "__main__":
    print(json.dumps(query_seconds()))
