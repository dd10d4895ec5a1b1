"""What works in a student's own kernel works here. ``tests/stock.py`` proves the expected scores."""

import pytest
from habits import HABITS, STOCK, make_class
from machines import WITHOUT_LISTENER, with_landlock_abi

HELD = {"loopback-http-server"}  # there is no network, not even this machine's own


def graded(root, classic, prefix):
    course = make_class(root, classic)
    course.autograde(ok=False, prefix=prefix)
    scores = course.scores()
    held = {name for name in HABITS if None in scores[name].values()}
    for name in HABITS:
        assert all(score in (None, STOCK[name][k]) for k, score in scores[name].items()), name
    return course, held


@pytest.mark.parametrize(
    ("classic", "abi"),
    [(True, None), (False, None), (True, 4), (False, 1)],
    ids=["classic", "hidden", "classic, ABI 4", "hidden, ABI 1"],
)
def test_each_habit_gets_stocks_score_or_is_held_and_named(tmp_path, classic, abi):
    course, held = graded(tmp_path, classic, with_landlock_abi(abi))
    assert len(HABITS) >= 150 and held == HELD
    assert "refused the network" in course.status()["loopback-http-server"]["notes"][0]


def test_without_a_supervisor_more_is_held_and_nothing_is_wrong(tmp_path):
    course, held = graded(tmp_path, True, WITHOUT_LISTENER)
    assert held > HELD and course.scores()["pool-made-once"]["solve"] == 1
