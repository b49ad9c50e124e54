"""Ids and class names come back exactly as they went in, or the row is refused."""

import shutil
import subprocess
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from graph_al import Project, UserError
from graph_al.exchange import matching
from graph_al.exchange.sheets import add_sheet, write_batch, write_predictions
from graph_al.ingest.tables.spreadsheet_text import escape_formula, may_become, unescape_formula
from tests.town import fill_sheet, read_rows, stored_labels, write_ring, write_rows

IDS = [
    *("007", "7", "7.0", "1e3", "1000", "1.10", "1.1", "true", "TRUE", "NA", "null", "-5"),
    *("12345678901234567891", "12345678901234567892", "=1+1", "'=1+1", "@me", "+49 30", "#tag"),
    *("a,b", 'say "hi"', "two\nlines", " padded ", "中国", "<b>x</b>", "_x0041_", "bell\x07"),
]
NAMES = ["01", "1", "=A1", "<script>"]
TRUTH = {node: NAMES[place % 4] for place, node in enumerate(IDS)}


@pytest.fixture
def awkward(folder):
    write_ring(IDS)
    write_rows("nodes.csv", [("id", "label"), *((node, "=2*2") for node in IDS)])
    return Project.create("p", edges="edges.csv", nodes="nodes.csv", classes=NAMES)


def ring(ids):
    write_ring(ids)
    return Project.create("p", edges="edges.csv", classes="a,b")


def answer(project, answers):
    write_rows("answers.csv", [("node", "label"), *answers.items()])
    return add_sheet(project, "answers.csv")


def fill_workbook(path, truth):
    book = openpyxl.load_workbook(path)
    for node, label, *_ in book.active.iter_rows(min_row=2):
        label.value, label.data_type = truth(node.value), "s"
    book.save(path)


def test_a_csv_round_trip(awkward):
    write_batch(awkward, "batch.csv", 99)
    sheet = read_rows("batch.csv")
    assert {row["node"] for row in sheet} - set(IDS) == {"''=1+1", "'@me", "'+49 30"}
    assert {row["your label"] for row in sheet} == {"'=2*2"}
    fill_sheet("batch.csv", {escape_formula(node): name for node, name in TRUTH.items()})
    add_sheet(awkward, "batch.csv")
    assert stored_labels() == TRUTH
    write_predictions(awkward, "all.parquet")
    write_predictions(awkward, "all.csv")
    assert pd.read_parquet("all.parquet").set_index("node").label.to_dict() == TRUTH
    assert {
        unescape_formula(row["node"]): unescape_formula(row["label"])
        for row in read_rows("all.csv")
    } == TRUTH
    assert ",=" not in Path("all.csv").read_text("utf-8")


@pytest.mark.parametrize(("node", "is_marked"), [("zoë", True), ("zoe", False)])
def test_a_csv_file_has_a_byte_order_mark_where_excel_needs_one(node, is_marked, folder):
    project = ring([node, "b", "c"])
    write_batch(project, "batch.csv", 3)
    answer(project, {"b": "a", "c": "b"})
    write_predictions(project, "all.csv")
    for name in ("batch.csv", "all.csv"):
        assert Path(name).read_bytes().startswith(b"\xef\xbb\xbf") == is_marked
        assert node in {row["node"] for row in read_rows(name)}


@pytest.mark.parametrize("sheet", ["b.csv", "b.xlsx"])
def test_a_nul_or_an_overlong_cell_does_not_spoil_a_sheet(sheet, folder):
    ids = ["a\0b", "😀" * 20_000, "c"]
    nodes = pd.DataFrame({"id": ids, "bio": ["x\0y z", "long text " * 20_000, "x z"]})
    project = Project.create("p", nodes=nodes, classes="a,b")
    write_batch(project, sheet, 3)
    cells = (pd.read_csv if sheet == "b.csv" else pd.read_excel)(sheet).astype(str).fillna("")
    assert all("\0" not in c and len(c.encode("utf-16")) < 2**16 for c in cells.to_numpy().flat)
    if sheet == "b.csv":
        cells.assign(label="a").to_csv(sheet, index=False)
    else:
        fill_workbook(sheet, lambda _: "a")
    add_sheet(project, sheet)
    assert {vote.node[1] for vote in project.changes()[-1].votes} == set(ids)


def test_a_guarded_formula_that_is_also_an_id_is_refused(awkward):
    write_rows("s.csv", [("node", "label"), ("'=1+1", "1")])
    with pytest.raises(UserError, match="could be any of the nodes"):
        add_sheet(awkward, "s.csv")


def test_a_workbook_holds_text_cells_only(awkward):
    write_batch(awkward, "b.xlsx", 99)
    book = openpyxl.load_workbook("b.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    assert {(cell.data_type, cell.number_format) for cell in book.active["A"]} == {("s", "@")}
    fill_workbook("b.xlsx", lambda _: "01")
    add_sheet(awkward, "b.xlsx")
    assert stored_labels() == dict.fromkeys(IDS, "01")


def test_the_page_shows_markup_as_text(run, awkward):
    answer(awkward, {f"[{node}]": TRUTH[node] for node in IDS[3:]})
    run("status p --html page.html")
    page = Path("page.html").read_text("utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "&lt;script&gt;" in page
    assert "<b>" not in page and "<script" not in page


def test_a_rewritten_id_is_restored_by_its_rank_or_refused(folder):
    project = ring(["007", "7", "0042", "x"])
    write_batch(project, "batch.csv")
    truth = {"007": "a", "7": "b", "0042": "a", "x": "b"}
    fill_sheet("batch.csv", truth)
    rows = [(row["node"].lstrip("0"), row["label"], row["rank"]) for row in read_rows("batch.csv")]
    write_rows("s.csv", [("node", "label", "rank"), *rows])
    assert len(add_sheet(project, "s.csv").notes) == 2
    assert stored_labels() == truth
    project.undo()

    write_rows("s.csv", [("node", "label"), ("42", "a"), ("7", "a")])
    with pytest.raises(UserError, match="row 3: '7' could be any of the nodes '007', '7'"):
        add_sheet(project, "s.csv")
    answer(project, {"42": "a", "[7]": "b"})
    assert stored_labels() == {"0042": "a", "7": "b"}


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
def test_sheets_saved_by_libreoffice(folder, written, saved):
    ids = ["007", "7", "1e3", "1.10", "true", "=1+1", "12345678901234567891", "zoë", "a,b"]
    truth = {node: "ab"[place % 2] for place, node in enumerate(ids)}
    project = ring(ids)
    write_batch(project, f"b.{written}")
    if written == "csv":
        fill_sheet("b.csv", {escape_formula(node): name for node, name in truth.items()})
    else:
        fill_workbook("b.xlsx", truth.get)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    in_utf8 = ["--infilter=CSV:44,34,76"] if written == "csv" else []
    convert = ["soffice", profile, "--headless", *in_utf8, "--convert-to", saved, f"b.{written}"]
    subprocess.run(convert, check=True, capture_output=True)
    add_sheet(project, f"b.{saved}")
    assert stored_labels() == truth


def test_long_ids_are_matched_without_trying_every_pair(folder, monkeypatch):
    ids = [str(10**17 + 7_919_000_003 * number) for number in range(1, 301)]
    project = ring(ids)
    write_batch(project, "batch.csv", 150)
    others = sorted(set(ids) - {row["node"] for row in read_rows("batch.csv")})
    tries = []
    monkeypatch.setattr(
        matching, "may_become", lambda *pair: tries.append(pair) or may_become(*pair)
    )
    assert answer(project, dict.fromkeys(others, "a")).added.labels == 150
    assert len(tries) < 300
