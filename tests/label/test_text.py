"""Ids and class names come back exactly as they went in, or the row is refused."""

import shutil
import subprocess
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from graph_al.label.spelling import escaped, may_become, unescaped
from tests.label.support import answer, fill, read_rows, stored, write_ring, write_rows

IDS = [
    *("007", "7", "7.0", "1e3", "1000", "1.10", "1.1", "true", "TRUE", "NA", "null", "-5"),
    *("12345678901234567891", "12345678901234567892", "=1+1", "'=1+1", "@me", "+49 30", "#tag"),
    *("a,b", 'say "hi"', "two\nlines", " padded ", "中国", "<b>x</b>", "_x0041_", "bell\x07"),
]
NAMES = ["01", "1", "=A1", "<script>"]
TRUTH = {node: NAMES[place % 4] for place, node in enumerate(IDS)}


@pytest.fixture
def awkward(run):
    write_ring(IDS)
    write_rows("nodes.csv", [("id", "label"), *((node, "=2*2") for node in IDS)])
    run("init p --edges edges.csv --nodes nodes.csv --classes", ",".join(NAMES))


def fill_workbook(path, truth):
    book = openpyxl.load_workbook(path)
    for node, label, *_ in book.active.iter_rows(min_row=2):
        label.value, label.data_type = truth(node.value), "s"
    book.save(path)


def test_a_csv_round_trip(run, awkward):
    run("next p -n 99")
    sheet = read_rows("batch.csv")
    assert {row["node"] for row in sheet} - set(IDS) == {"''=1+1", "'@me", "'+49 30"}
    assert {row["your label"] for row in sheet} == {"'=2*2"}
    fill("batch.csv", {escaped(node): name for node, name in TRUTH.items()})
    run("add p batch.csv")
    assert stored() == TRUTH
    run("predict p --out all.parquet")
    run("predict p --out all.csv")
    assert pd.read_parquet("all.parquet").set_index("node").label.to_dict() == TRUTH
    assert {
        unescaped(row["node"]): unescaped(row["label"]) for row in read_rows("all.csv")
    } == TRUTH
    assert ",=" not in Path("all.csv").read_text("utf-8")


def test_a_guarded_formula_that_is_also_an_id_is_refused(refused, awkward):
    write_rows("s.csv", [("node", "label"), ("'=1+1", "1")])
    assert "could be any of the nodes" in refused("add p s.csv")


def test_a_workbook_holds_text_cells_only(run, awkward):
    run("next p -n 99 --out b.xlsx")
    book = openpyxl.load_workbook("b.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    assert {(cell.data_type, cell.number_format) for cell in book.active["A"]} == {("s", "@")}
    fill_workbook("b.xlsx", lambda _: "01")
    run("add p b.xlsx")
    assert stored() == dict.fromkeys(IDS, "01")


def test_the_page_shows_markup_as_text(run, awkward):
    answer(run, {f"[{node}]": TRUTH[node] for node in IDS[3:]})
    run("status p --html page.html")
    page = Path("page.html").read_text("utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "&lt;script&gt;" in page
    assert "<b>" not in page and "<script" not in page


def test_a_rewritten_id_is_restored_by_its_rank_or_refused(run, refused):
    write_ring(["007", "7", "0042", "x"])
    run("init p --edges edges.csv --classes a,b")
    run("next p")
    truth = {"007": "a", "7": "b", "0042": "a", "x": "b"}
    fill("batch.csv", truth)
    rows = [(row["node"].lstrip("0"), row["label"], row["rank"]) for row in read_rows("batch.csv")]
    write_rows("s.csv", [("node", "label", "rank"), *rows])
    assert "read '7' as node '007'" in run("add p s.csv")
    assert stored() == truth
    run("undo p")

    write_rows("s.csv", [("node", "label"), ("42", "a"), ("7", "a")])
    assert "row 3: '7' could be any of the nodes '007', '7'" in refused("add p s.csv")
    answer(run, {"42": "a", "[7]": "b"})
    assert stored() == {"0042": "a", "7": "b"}


@pytest.mark.parametrize(
    ("text", "cell", "expected"),
    [
        ("145647315578475", "1.45647E+14", True),
        ("145647315578475", "1,45647E+14", True),
        ("145649315578475", "1.45647E+14", False),
        ("12345678901234567891", "12345678901234500000", True),
        ("2024-1-5", "2024-01-05", True),
        ("1001", "1000", False),
        ("n01", "n1", False),
    ],
)
def test_what_a_spreadsheet_may_make_of_an_id(text, cell, expected):
    assert may_become(text, cell) is expected


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize(("written", "saved"), [("csv", "xlsx"), ("xlsx", "ods")])
def test_sheets_saved_by_libreoffice(run, tmp_path, written, saved):
    ids = ["007", "7", "1e3", "1.10", "true", "=1+1", "12345678901234567891", "zoë", "a,b"]
    truth = {node: "ab"[place % 2] for place, node in enumerate(ids)}
    write_ring(ids)
    run("init p --edges edges.csv --classes a,b")
    run(f"next p --out b.{written}")
    if written == "csv":
        fill("b.csv", {escaped(node): name for node, name in truth.items()})
    else:
        fill_workbook("b.xlsx", truth.get)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    in_utf8 = ["--infilter=CSV:44,34,76"] if written == "csv" else []
    convert = ["soffice", profile, "--headless", *in_utf8, "--convert-to", saved, f"b.{written}"]
    subprocess.run(convert, check=True, capture_output=True)
    run(f"add p b.{saved}")
    assert stored() == truth
