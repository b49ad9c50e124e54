"""The server without a browser: what it keeps, and whom it lets in."""

import socket
import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from graph_al import Project, UserError
from graph_al.exchange.sheets import add_sheet
from graph_al.project.session import background_trainer
from graph_al.project.storage.journal import Journal
from graph_al.web.guard import MAX_BODY_BYTES
from graph_al.web.server import Server
from tests.town import TRUTH, first_labels, read_rows, tell, write_rows
from tests.web.support import answer, node_on, served, server_process, visitor, votes


def label(client, count):
    page, nodes = client.get("/label"), []
    while len(nodes) < count and (node := node_on(page)):
        page = answer(client, node, TRUTH[node]).raise_for_status()
        nodes.append(node)
    return nodes


def test_a_reload_a_second_tab_and_a_repeated_request_count_once(link):
    client = visitor(link, "a")
    node = node_on(client.get("/label"))
    assert node_on(client.get("/label")) == node == node_on(visitor(link, "a").get("/label"))
    with ThreadPoolExecutor(4) as pool:
        pages = list(pool.map(lambda _: answer(client, node, "arts"), range(4)))
    assert len({node_on(page) for page in pages} - {node}) == 1
    assert all("Saved" in page.text for page in pages)
    assert votes() == [[node, "arts", "a"]]
    assert "Saved" not in client.get("/label", params={"saved": node_on(pages[0])}).text


def test_five_annotators_label_every_node_and_share_a_tenth(link, project):
    with ThreadPoolExecutor(5) as pool:
        done = list(pool.map(lambda name: label(visitor(link, name), 200), "abcde"))
    assert all(len(set(nodes)) == len(nodes) for nodes in done)
    times = Counter(node for nodes in done for node in nodes)
    assert len(times) == 120 and max(times.values()) == 2
    assert 9 <= times.total() - 120 <= 16
    assert len(votes()) == times.total()
    assert project.status().agreement.share == 1
    assert "Nothing is left" in visitor(link, "a").get("/label").text


def test_a_killed_server_has_every_answer_that_it_confirmed(project):
    confirmed, enough = [], threading.Event()

    def work(link, name):
        with suppress(httpx.TransportError):
            client = visitor(link, name)
            while nodes := label(client, 1):
                confirmed.append([*nodes, TRUTH[nodes[0]], name])
                if len(confirmed) >= 15:
                    enough.set()

    with server_process("serve", "p") as (process, link), ThreadPoolExecutor(3) as pool:
        working = [pool.submit(work, link, name) for name in "abc"]
        is_enough = enough.wait(120)
        process.kill()
    assert is_enough and not any(future.exception() for future in working)
    kept = votes()
    assert all(kept.count(vote) == 1 for vote in confirmed) and len(kept) <= len(confirmed) + 3
    with served(project) as link:
        assert [*label(visitor(link, "a"), 1), "a"] not in [[node, name] for node, _, name in kept]


def test_the_terminal_adds_renames_and_updates_meanwhile(link):
    client, other = visitor(link, "a"), Project.open("p")
    node = node_on(client.get("/label"))
    assert node not in other.ask(119)
    told = {name: TRUTH[name] for name in list(TRUTH)[:100] if name != node}
    tell(other, told)
    other.rename_class("arts", "culture")
    for name in ("edges.csv", "nodes.csv"):
        rows = read_rows(name)
        write_rows(name, [rows[0], *(row.values() for row in rows if node not in row.values())])
    other.update(edges="edges.csv", nodes="nodes.csv")

    following = node_on(answer(client, node, "arts").raise_for_status())
    assert following not in {node, *told}
    assert votes()[-1] == [node, "culture", "a"] and other.status().absent == 1


def test_an_answer_that_the_disk_refuses_is_not_shown_as_saved(link, monkeypatch):
    client = visitor(link, "a")
    node = node_on(client.get("/label"))

    def full(*arguments):
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode = sqlite3.SQLITE_FULL
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", full)
        page = answer(client, node, "arts")
    assert (page.status_code, votes()) == (503, []) and "disk is full" in page.text
    assert node_on(client.get("/label")) == node


def test_answers_are_taken_while_the_model_fails(link, monkeypatch):
    client = visitor(link, "a")

    def broken(*arguments):
        raise UserError("Training diverged.")

    monkeypatch.setattr(background_trainer, "build_query_learner", broken)
    assert len(label(client, 5)) == len(votes()) == 5
    assert "Training diverged" in client.post("/mode", data={"find": "arts"}).text


def test_an_audit_hides_all_that_could_sway_it(link, project):
    tell(project, first_labels(60))
    client = visitor(link, "a")
    page = client.post("/audit", data={"count": 6, "stratify": True})
    for _ in range(6):
        node = node_on(page)
        for shown in (page, client.get("/review/node", params={"node": node})):
            assert not any(
                text in shown.text for text in ("Suggested", "predicts", "data-default", "Why this")
            )
            assert 'class="class"' not in shown.text.partition('class="card"')[2]
        page = answer(client, node, TRUTH[node])
    assert "The audit is done" in page.text
    (audit,) = project.status().audits
    assert (audit.scored, audit.accuracy, audit.stratified) == (6, 1, True)


def test_find_asks_for_the_class(link, project):
    tell(project, first_labels(30))
    client = visitor(link, "a")
    assert "Searching for" in client.post("/mode", data={"find": "SPORT"}).text
    assert [TRUTH[node] for node in label(client, 8)] == ["sport"] * 8


def test_a_dispute_is_listed_until_it_is_ruled(link, project):
    for name, said in zip("abc", ("sport", "sport", "arts"), strict=True):
        project.tell(["n0"], [said], annotator=name)
    client = visitor(link, "d")
    assert "disputed" in client.get("/review").text.partition("<tbody>")[2]
    client.post("/review/node?node=n0", data={"answer": "arts"}).raise_for_status()
    assert "No answer is disputed" in client.get("/review").text
    assert project.predict().label[0] == "arts"


def test_predictions_are_browsed_and_their_download_can_be_corrected(link, project):
    client = visitor(link, "a")
    assert "none yet" in client.get("/review/predictions").text
    tell(project, first_labels(30))
    page = client.get("/review/predictions", params={"name": "trade", "page": 2}).text
    assert "30 in all" in page and page.count("/review/node?") == 5
    assert "No open node" in client.get("/review/predictions?high=20").text
    assert client.get("/review/search?text=n11").text.count("/review/node?") == 11
    text = client.get("/review/predictions.csv").text
    (project.folder.parent / "all.csv").write_text(text.replace("n60,arts", "n60,sport"))
    assert add_sheet(project, "all.csv").added.labels == 1


@pytest.mark.parametrize(
    ("request_options", "status"),
    [
        ({"headers": {"Host": "example.org"}}, 400),
        ({"headers": {"Host": "[:"}}, 400),
        ({"headers": {"Origin": "http://example.org"}}, 403),
        ({"headers": {"Origin": "http://127.0.0.1:1"}}, 403),
        ({"headers": {"Origin": "null"}}, 403),
        ({"headers": {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}}, 403),
        ({"data": {"answer": "arts", "note": "x" * MAX_BODY_BYTES}}, 413),
        ({"data": None, "content": iter([b"answer=arts"])}, 411),
        ({"params": {"node": "x" * 9000}}, 414),
        ({"data": {"answer": "arts", "note": "x" * 2001}}, 400),
        ({"data": {"answer": "cooking"}}, 400),
        ({"data": {"answer": ["arts", "sport"]}}, 400),
        ({"data": {"new_class": "?"}}, 400),
        ({"data": {}}, 400),
        ({"params": {"node": "nobody"}}, 400),
    ],
)
def test_requests_that_are_refused(link, request_options, status):
    sound = {"params": {"node": "n0"}, "data": {"answer": "arts"}}
    assert visitor(link, "a").post("/label", **sound | request_options).status_code == status
    assert votes() == []


def test_a_port_in_use_and_a_bad_address_are_explained(project):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="`port`"):
        Server(project, "127.0.0.1", taken.getsockname()[1])
    with pytest.raises(UserError, match="root"):
        Server(project, "127.0.0.1", 0, "https://example.org/label")
