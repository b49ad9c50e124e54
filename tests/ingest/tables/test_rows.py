"""Every row of a file is data, a header or set aside, and no input hangs or crashes a parser."""

import csv
import io
import random
import signal
from contextlib import contextmanager, suppress

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graph_al import UserError
from graph_al.ingest.classes import Classes
from graph_al.ingest.graphs.reader import read_edges
from graph_al.ingest.ids import warn_of_odd_ids
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.table import TEXT
from tests.ingest.graphs import test_formats as formats
from tests.ingest.support import EDGES, NODES, file, read

pytestmark = pytest.mark.usefixtures("folder")

IDS = st.text('ab1é#,;| \t"\n\\', max_size=4).map("n{}x".format)
ROWS = st.tuples(IDS, IDS) | st.sampled_from(["blank", "comment", "repeated header"])


@settings(max_examples=40, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    top=st.lists(st.sampled_from(["title", "comment", "blank"]), max_size=3),
    body=st.lists(ROWS, max_size=10),
    delimiter=st.sampled_from(",;\t| "),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    chunk_bytes=st.sampled_from([20, 10_000]),
)
def test_every_row_is_accounted_for(top, body, delimiter, line_end, chunk_bytes, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", chunk_bytes)
    header = f"source{delimiter}target"
    lines = {"title": "Friends", "comment": '# a, "b', "blank": "", "repeated header": header}
    rows = [*top, "header", ("ann", "bob"), *body]

    def write(row):
        if isinstance(row, str):
            return lines.get(row, header)
        csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=csv.QUOTE_ALL).writerow(row)
        return text.getvalue().removesuffix("\r\n")

    path = file("e.csv", "".join(write(row) + line_end for row in rows))
    result = read_edges(path, None, Sources())
    edges, counts = [row for row in rows if isinstance(row, tuple)], result.rows
    assert [tuple(result.ids[""][ends]) for ends in result.relations[0].relation.ends] == edges
    assert (counts.total, counts.header, counts.data) == (len(rows), 1, len(edges))
    assert {row: why for why, numbers in counts.set_aside.items() for row in numbers} == {
        number: row for number, row in enumerate(rows, 1) if row in lines
    }


def test_the_report_counts_the_rows_of_each_file():
    features = "id,x\n\nann,1\nbob,2\n"
    report = read(EDGES + "# end\n", "People\n" + NODES + "ann,x,1.5\n", features).report
    assert {
        rows.file: (
            rows.total,
            rows.header,
            rows.data,
            {k: list(v) for k, v in rows.set_aside.items()},
        )
        for rows in report.rows
    } == {
        "edges.csv": (6, 1, 4, {"comment": [6]}),
        "nodes.csv": (8, 1, 5, {"title": [1], "repeated": [8]}),
        "features.csv": (4, 1, 2, {"blank": [2]}),
    }
    assert (
        "nodes.csv: 5 of 8 rows are data; set aside row 1 (title), row 8 (repeated)" in report.notes
    )


def test_a_row_above_the_header_that_could_be_data_gets_a_warning():
    assert "row 1, 'cy', 'dee', is read as a title" in read("cy,dee\n" + EDGES).report.warnings[0]


@contextmanager
def time_limit(seconds):
    """Stop the test after so much CPU time, which is far more than linear parsing needs."""
    if not hasattr(signal, "setitimer"):
        pytest.skip("needs a timer signal")
    before = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("the parser hangs"))
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


SAMPLES = {
    "e.csv": 'Title\n\nfrom,to,weight\n"a, ""b""",c,1\n# note\nc,"d\ne",2\n',
    "e.txt": "% sym\n1 2 {'weight': 1}\n2  3 # why\n3\t4 5\n",
    "m.csv": ",a,b,c,d\n" + formats.SIDED,
    "e.jsonl": '{"source": 1, "target": 2}\n{"source": 2, "target": 3}\n',
    "g.gml": formats.GML,
    "g.gexf": formats.GEXF,
    "g.graphml": formats.GRAPHML,
    "g.json": formats.NODE_LINK,
    "g.net": formats.VERTICES + "*Arcs\n1 2 1.5\n*Edgeslist\n2 3\n",
    "g.adjlist": "# made\n(0, 0) (0, 1)\nb a c\n",
    "g.sif": "b pp a c\nd\n",
}
PIECES = [*"\"'\\,;\t|#%*/{}[]()<>:-1é\0\r\n ", "", '\\"', ',"', "#\r\n", "/a\n", "(,"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused(name):
    rng, outcomes = random.Random(0), set()
    with time_limit(60):
        for trial in range(20):
            text = SAMPLES[name]
            for _ in range(trial % 4):
                at = rng.randrange(len(text))
                text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 5]) :]
            with suppress(UserError):
                rows = read_edges(file(name, text), None, Sources()).rows
                aside = sum(map(len, rows.set_aside.values()))
                outcomes.add(rows.total - rows.header - rows.data - aside)
    assert outcomes == {0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "piece"),
    [
        *(("e.txt", piece) for piece in ('"', '\\"', " ", "1 #", "#\r\n", "{'", "(,")),
        *(("g.gml", piece) for piece in ('\\"', " ", "1")),
        ("g.net", "\n"),
        ("g.adjlist", " "),
    ],
)
def test_a_long_run_of_one_piece_takes_linear_time(name, piece):
    with time_limit(10):
        for start in ("", SAMPLES[name] + '"'):
            with suppress(UserError):
                read_edges(file(name, start + piece * 100_000 + "x"), None, Sources())


@pytest.mark.parametrize("piece", [" ", "0", "'", "'a' ", "1,", "."])
def test_a_long_label_or_id_takes_linear_time(piece):
    cells = [f"{start}{piece * 50_000}x" for start in ("", "[")]
    with time_limit(10):
        assert not any(map(Classes(["a"], multilabel=True).can_read, cells))
        assert warn_of_odd_ids(pd.Index([*cells, "b", "B"], dtype=TEXT))
