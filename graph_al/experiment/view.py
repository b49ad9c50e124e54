"""The view of the runs that `graph-al ui` opens: scores beside curves, grouped by sweep.

It is a saved view, as MLflow's Share button makes them: JSON in a tag of the experiment.
"""

import json
from typing import Any

from graph_al.data.task import METRICS
from graph_al.experiment.run_log import SWEEP_TAG
from graph_al.experiment.tracking import UI_PORT, connect, run_address

_KEY = "scores"
_COLUMNS = {
    "attributes": ["Dataset"],
    "metrics": ["labels", *METRICS],
    "params": ["strategy", "classifier"],
}


def view_addresses(port: int = UI_PORT) -> tuple[str, str]:
    """Save the view in the store, and return the addresses of its table and of its charts.

    Raises:
        UserError: if the store cannot be used.
    """
    client, experiment_id = connect()
    client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{_KEY}", json.dumps(_view()))
    address = f"{run_address(port=port)}&viewStateShareKey={_KEY}&compareRunsMode="
    return f"{address}TABLE", f"{address}CHART"


def _view() -> dict[str, Any]:
    curves = [_chart("LINE", f"curve/{name}") for name in METRICS]
    return {
        "selectedColumns": [f"{kind}.`{name}`" for kind in _COLUMNS for name in _COLUMNS[kind]],
        "groupBy": {
            "aggregateFunction": "average",
            "groupByKeys": [{"mode": "tag", "groupByData": SWEEP_TAG}],
        },
        "useGroupedValuesInCharts": False,
        "runsHiddenMode": "FIRST_20_RUNS",
        "compareRunSections": [
            {"uuid": _KEY, "name": "Scores", "display": True, "isReordered": True, "columns": 2}
        ],
        "compareRunCharts": [*curves, *(_chart("BAR", name) for name in METRICS)],
        "isAccordionReordered": True,
    }


def _chart(kind: str, metric: str) -> dict[str, Any]:
    return {
        "uuid": metric,
        "type": kind,
        "metricKey": metric,
        "metricSectionId": _KEY,
        "isGenerated": False,
        "deleted": False,
        "runsCountToCompare": 20,
        "xAxisKey": "step",
        "scaleType": "linear",
        "xAxisScaleType": "linear",
        "lineSmoothness": 0,
        "displayPoints": True,
    }
