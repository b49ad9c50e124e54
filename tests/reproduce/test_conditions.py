import pandas as pd
import pytest


@pytest.mark.slow
def test_each_condition_gets_its_own_measures_and_an_absent_graph_is_unavailable(
    reproduce, tmp_path
):
    grids = [f"experiment.conditions.{name}.datasets=[digits,cora_ml]" for name in ("find", "text")]
    assert not reproduce(
        "experiment=real_conditions",
        "runs=1",
        "experiment.datasets=[digits,cora_ml]",
        "experiment.methods=[find,text]",
        *grids,
    )
    rows = pd.read_csv(tmp_path / "out/real_conditions.csv").set_index(["dataset", "measure"])
    assert set(rows.loc["cora_ml"].status) == {"unavailable"}
    digits = rows.loc["digits"]
    assert 28 <= digits.loc["found", "mean"] <= 33  # of 33
    curve = digits.loc["accuracy"].set_index("labels")
    assert (curve.index.tolist(), set(curve.runs)) == ([0, 20, 100], {2})
    assert curve["mean"][0] < 20 < 90 < curve["mean"][100]
    assert "unavailable" in (tmp_path / "out/real_conditions.md").read_text("utf-8")
