import pytest

from graph_al.annotations.votes import REVIEWER, Vote, current_votes, is_disputed, latest_answer


def votes(text):
    """`a=x` is a vote of a for x, `a!x` is a ruling, `=x` has no name, and `a=` is a skip."""
    parsed = []
    for word in text.split():
        name, _, answer = word.replace("!", "=").partition("=")
        parsed.append(Vote(0, tuple(answer) or None, name, role=REVIEWER * ("!" in word)))
    return parsed


@pytest.mark.parametrize(
    ("history", "current", "answer", "disputed"),
    [
        ("a=x b=y a=z", "b=y a=z", "z", True),
        ("a=x b=y a=", "b=y a=", "y", False),
        ("a=x b!y =z", "=z", "z", False),
        ("=z a=x", "=z a=x", "x", True),
        ("a=x a!y b=z", "a!y b=z", "y", False),
        ("a!x b!y", "b!y", "y", False),
        ("a=x =", "a=x =", "x", False),
        ("a= b=", "a= b=", "", False),
    ],
)
def test_which_votes_count(history, current, answer, disputed):
    assert current_votes(votes(history)) == votes(current)
    assert latest_answer(votes(history)) == (tuple(answer) or None)
    assert is_disputed(votes(history)) == disputed
