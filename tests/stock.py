"""Stock nbgrader gives each habit the score that ``test_habits.py`` expects of numgrade.

It starts a kernel for each, which takes minutes, so `make stock` runs it and `make test` does not.
"""

import os

from habits import STOCK, make_class
from toy import BIN


def test_stock_nbgrader_gives_the_expected_scores(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # with it, a kernel's stdout has no descriptor
    course = make_class(tmp_path / "course", classic=True)
    course.put("nbgrader_config.py", "c = get_config()\nc.Execute.timeout = 60\n")
    (home := tmp_path / "home").mkdir()
    environment = {"PATH": f"{BIN}:{os.defpath}", "HOME": str(home)}
    course.run("nbgrader", "generate_assignment", "ps1", env=environment)
    course.autograde(env=environment)
    assert course.scores() == STOCK
