"""Saves the MLflow view that `graph-al ui` opens: scores beside curves, grouped by sweep.

It is stored as MLflow's Share button stores views: as JSON in a tag of the experiment.
"""

import json
from typing import Any

from graph_al.data.task import METRICS
from graph_al.experiment.mlflow_run import SWEEP_TAG
from graph_al.experiment.mlflow_store import UI_PORT, build_run_url, connect

_VIEW_KEY = "scores"
_COLUMNS = {
    "attributes": ["Dataset"],
    "metrics": ["labels", *METRICS],
    "params": ["strategy", "classifier"],
}


def save_view(port: int = UI_PORT) -> tuple[str, str]:
    """Save the view in the store, and return the URLs of its table and of its charts.

    Raises:
        UserError: if the store cannot be used.
    """
    client, experiment_id = connect()
    tag = f"mlflow.sharedViewState.{_VIEW_KEY}"
    client.set_experiment_tag(experiment_id, tag, json.dumps(_build_view()))
    url = f"{build_run_url(port=port)}&viewStateShareKey={_VIEW_KEY}&compareRunsMode="
    return f"{url}TABLE", f"{url}CHART"


def _build_view() -> dict[str, Any]:
    curves = [_build_chart("LINE", f"curve/{name}") for name in METRICS]
    return {
        "selectedColumns": [f"{kind}.`{name}`" for kind in _COLUMNS for name in _COLUMNS[kind]],
        "groupBy": {
            "aggregateFunction": "average",
            "groupByKeys": [{"mode": "tag", "groupByData": SWEEP_TAG}],
        },
        "useGroupedValuesInCharts": False,
        "runsHiddenMode": "FIRST_20_RUNS",
        "compareRunSections": [
            {
                "uuid": _VIEW_KEY,
                "name": "Scores",
                "display": True,
                "isReordered": True,
                "columns": 2,
            }
        ],
        "compareRunCharts": [*curves, *(_build_chart("BAR", name) for name in METRICS)],
        "isAccordionReordered": True,
    }


def _build_chart(kind: str, metric: str) -> dict[str, Any]:
    return {
        "uuid": metric,
        "type": kind,
        "metricKey": metric,
        "metricSectionId": _VIEW_KEY,
        "isGenerated": False,
        "deleted": False,
        "runsCountToCompare": 20,
        "xAxisKey": "step",
        "scaleType": "linear",
        "xAxisScaleType": "linear",
        "lineSmoothness": 0,
        "displayPoints": True,
    }
