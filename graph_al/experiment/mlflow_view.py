"""Saves the MLflow views that `graph-al ui` opens: a table of scores, and the learning curves.

They are stored as MLflow's Share button stores views: as JSON in tags of the experiment.
"""

import json
from typing import Any

from graph_al.data.task import METRICS
from graph_al.experiment.mlflow_run import SERIES_TAG, SINGLE_JOBS, SWEEP_TAG
from graph_al.experiment.mlflow_store import UI_PORT, build_run_url, connect, open_client

_SECTION = "scores"
# The scores come first, as a laptop's window has room for few columns.
_COLUMNS = [
    *(f"metrics.`{name}`" for name in (*METRICS, "labels")),
    *(f"params.`{name}`" for name in ("dataset", "strategy", "classifier")),
]
_COLUMN_PIXELS = 110


def save_view(port: int = UI_PORT) -> tuple[str, str]:
    """Save the views in the store, and return the URLs of the table and of the curves.

    Raises:
        UserError: if the store cannot be used.
    """
    experiment_id, urls = connect()[1], []
    with open_client() as client:
        table = _build_view()
        curves = table | _select_latest_sweep(client, experiment_id)
        for key, view, mode in (("scores", table, "TABLE"), ("curves", curves, "CHART")):
            tag = f"mlflow.sharedViewState.{key}"
            client.set_experiment_tag(experiment_id, tag, json.dumps(view))
            query = f"viewStateShareKey={key}&compareRunsMode={mode}"
            urls.append(f"{build_run_url(port=port)}&{query}")
    return urls[0], urls[1]


def _select_latest_sweep(client: Any, experiment_id: str) -> dict[str, Any]:
    """Return the view's settings that leave out the jobs from before the latest sweep.

    If that sweep has several jobs for a strategy, one for each seed, their curves are averaged.
    """
    swept = client.search_runs([experiment_id], f"tags.{SWEEP_TAG} != '{SINGLE_JOBS.name}'")
    if not swept:
        return {}
    name = swept[0].data.tags[SWEEP_TAG]  # the newest run comes first
    runs = [run for run in swept if run.data.tags[SWEEP_TAG] == name]
    series = {run.info.run_name: run.data.tags.get(SERIES_TAG, run.info.run_name) for run in runs}
    if len(set(series.values())) == len(series):
        return {"searchFilter": f"attributes.created >= {runs[-1].info.start_time}"}
    quoted = f'"{name}"' if "'" in name else f"'{name}'"
    return {
        "searchFilter": f"tags.{SWEEP_TAG} = {quoted}",
        "groupBy": _group_by(SERIES_TAG),
        "useGroupedValuesInCharts": True,
        "runsHiddenMode": "SHOW_ALL",
    }


def _group_by(tag: str) -> dict[str, Any]:
    return {"aggregateFunction": "average", "groupByKeys": [{"mode": "tag", "groupByData": tag}]}


def _build_view() -> dict[str, Any]:
    curves = [_build_chart("LINE", f"curve/{name}") for name in METRICS]
    return {
        "selectedColumns": _COLUMNS,
        "columnOrder": _COLUMNS,
        "columnWidths": dict.fromkeys(_COLUMNS, _COLUMN_PIXELS),
        "groupBy": _group_by(SWEEP_TAG),
        "useGroupedValuesInCharts": False,
        "runsHiddenMode": "FIRST_20_RUNS",
        "compareRunSections": [
            {
                "uuid": _SECTION,
                "name": "Scores",
                "display": True,
                "isReordered": True,
                "columns": 1,
                "cardHeight": 300,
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
        "metricSectionId": _SECTION,
        "isGenerated": False,
        "deleted": False,
        "runsCountToCompare": 20,
        "xAxisKey": "step",
        "scaleType": "linear",
        "xAxisScaleType": "linear",
        "lineSmoothness": 0,
        "displayPoints": True,
    }
