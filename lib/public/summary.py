"""The last cell of a notebook: what is done, and what to hand in."""

import json
import os
import sys
from pathlib import Path

from lib.public.checks import OUTCOMES

PROMPT = "YOUR ANSWER HERE"


def summary(notebook: str, checked: list[str], written: list[str]) -> None:
    """Lists the exercises whose checks do not pass, and the written answers."""
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        return
    outcomes = {name: OUTCOMES.get(name, "its check has not been run") for name in checked}
    open_ones = {name: outcome for name, outcome in outcomes.items() if outcome != "passes"}
    if checked:
        print(f"Visible checks: {len(checked) - len(open_ones)} of {len(checked)} pass.")
    for name, outcome in open_ones.items():
        print(f"  ✗ {name}: {outcome}")
    # On Colab, a file of that name is the blank one from the zip.
    if written and Path(notebook).exists() and "google.colab" not in sys.modules:
        cells = json.loads(Path(notebook).read_bytes())["cells"]
        texts = {c["metadata"].get("nbgrader", {}).get("grade_id"): c["source"] for c in cells}
        blank = [n for n in written if not "".join(texts.get(n, "")).replace(PROMPT, "").strip()]
        print(f"Written answers, as last saved: {len(written) - len(blank)} of {len(written)}.")
        for name in blank:
            print(f"  ✗ {name}: blank")
    elif written:
        print(
            f"The written answers cannot be read from here. Look them over: {', '.join(written)}."
        )
    print(f"Restart, run everything, save, and hand in {notebook}.")
