"""The order in which a sweep takes up its jobs."""

from graph_al.reproduce.cell import JobFolder
from graph_al.reproduce.sweep import missing_jobs


def test_embeddings_are_started_first_and_then_the_longest(tmp_path):
    jobs = [
        JobFolder(tmp_path / "a_small", 1),
        JobFolder(tmp_path / "b_large", 8),
        JobFolder(tmp_path / "a_large", 9),
        JobFolder(tmp_path / "b_waits", 2, embedded="b"),
        JobFolder(tmp_path / "b_embeds", 3, embedded="b"),
    ]
    order = [job.path.name for job in missing_jobs(jobs)]
    assert order == ["b_embeds", "a_large", "b_large", "b_waits", "a_small"]
