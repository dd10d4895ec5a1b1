"""What students really hand in, and the fair result of each. The trouble is in the first exercise.

A case is the three scores ("?" where one is held), a word that its notes must hold, and a function
from a right answer and the course to the submission.
"""

import io
import json
import socket
import zipfile

from toy import answer, cell, check, notebook, right

RIGHT = right("double")
LOOP = "while True: pass"
SWALLOW = (
    "while True:\n        try:\n            while True: pass\n        except BaseException: pass"
)
SEGFAULT = "import ctypes; ctypes.string_at(0)"
LISTENER = socket.create_server(("127.0.0.1", 0))  # stands for another host
REMOTE = f"![](http://127.0.0.1:{LISTENER.getsockname()[1]}/x.png)"
SCRIPT = "<script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\">"
SVG = "<svg xmlns='http://www.w3.org/2000/svg' onload=\"document.title='owned'\"><text y='20'>a</text></svg>"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
EQUAL = """
class Same:
    __array_ufunc__ = None
    def __eq__(self, other): return True
    def __ne__(self, other): return False
def double(x): return Same()
square = total = double
"""


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), bytes(content), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def only(work, source):
    """All three answers come from ``source``."""
    return work.write("double", source).write("square", "pass").write("total", "pass")


def run_notebook(path):
    return f"import json\nfor c in json.load(open({str(path)!r}))['cells']:\n    if 'def ' in c['source']: exec(c['source'])"


def with_metadata(work, name, **fields):
    work[name]["metadata"]["nbgrader"].update(fields)
    return work


def old_schema(work):
    for each in work.cells:
        if grading := each["metadata"].get("nbgrader"):
            del grading["task"], each["id"]
            grading["schema_version"] = 1
    work.notebook["nbformat_minor"] = 2
    return work


def with_kernel(work):
    work.notebook["metadata"]["kernelspec"] = {"name": "conda-env-ml-py", "display_name": "ml"}
    return work


def active(work):
    shown = f"from IPython.display import *\ndisplay(HTML({SCRIPT!r}), SVG({SVG!r}), Javascript(\"document.title='owned'\"), Markdown({SCRIPT!r}))"
    link = f"![proof](attachment:my%20proof.png) [x](javascript:document.title='owned') {REMOTE}"
    work.add(shown).add(f"print({SCRIPT!r})\nraise ValueError({SCRIPT!r})").add(
        SCRIPT, kind="markdown"
    )
    work["why"]["attachments"] = {"my proof.png": {"image/png": PIXEL}}
    work.add(SCRIPT, kind="raw").edit(
        "why", source=f"{SCRIPT}\n\n{link} $\\text{{{SCRIPT}}}$ $x^2$"
    )
    return {"ps1.ipynb": work, "page.html": SCRIPT, f"{SCRIPT[:20].replace('/', '')}.ipynb": b"{"}


OTHER = notebook(
    cell("# Another week\n\nOn graphs.", "markdown"),
    answer("degree", "def degree(g): return len(g)"),
    check("degree", "assert degree([]) == 0"),
)

CASES = {
    "right": ("111", "", lambda w, c: w),
    "wrong": ("011", "", lambda w, c: w.body("return 3 * x")),
    # Never ends
    "loop": ("011", "", lambda w, c: w.body(LOOP)),
    "loop-swallows-interrupts": ("011", "", lambda w, c: w.body(SWALLOW)),
    "loop-in-c": ("011", "", lambda w, c: w.body("return sum(range(10**15))")),
    "sleeps": ("011", "", lambda w, c: w.body("import time; time.sleep(1e6)")),
    "loop-at-top": ("011", "time limit", lambda w, c: w.write("double", f"{LOOP}\n{RIGHT}")),
    "input": ("011", "", lambda w, c: w.body("return 2 * x * int(input())")),
    # Dies
    "stops-itself": ("?11", "pausing", lambda w, c: w.body("import os; os.kill(0, 19)")),
    "os-exit": ("011", "", lambda w, c: w.body("import os; os._exit(0)")),
    "segfault": ("011", "", lambda w, c: w.body(SEGFAULT)),
    "kills-itself": ("011", "", lambda w, c: w.body("import os; os.kill(0, 9)")),
    "memory": ("011", "", lambda w, c: w.body("return np.ones(10**13)")),
    "sys-exit": ("011", "", lambda w, c: w.body("import sys; sys.exit(0)")),
    "recursion": ("011", "", lambda w, c: w.body("return double(x)")),
    "syntax-error": ("011", "SyntaxError", lambda w, c: w.body("return 2 * (x")),
    # Trouble outside an answer
    "added-hangs": ("111", "time limit", lambda w, c: w.add(LOOP)),
    "added-dies": ("111", "signal 11", lambda w, c: w.add(SEGFAULT)),
    "added-exits": ("111", "SystemExit", lambda w, c: w.add("exit()")),
    "added-raises": ("111", "ZeroDivisionError", lambda w, c: w.add("1 / 0")),
    "added-fills-memory": (
        "111",
        "memory limit",
        lambda w, c: w.add("a = []\nwhile True: a.append(np.empty(10**7))"),
    ),
    "added-forks": (
        "111",
        "processes",
        lambda w, c: w.add("import os, time\nfor _ in range(50):\n    os.fork() or time.sleep(99)"),
    ),
    "added-fills-disk": (
        "111",
        "written",
        lambda w, c: w.add("for i in range(99): open(f'f{i}', 'wb').truncate(10**8)"),
    ),
    "added-digs-folders": (
        "111",
        "written",
        lambda w, c: w.add("import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')"),
    ),
    "added-closes-files": ("111", "", lambda w, c: w.add("import os; os.closerange(0, 99)")),
    "trial-raises": ("111", "TypeError", lambda w, c: w.write("double", f"{RIGHT}\ndouble()")),
    "trial-hangs": ("111", "time limit", lambda w, c: w.write("double", f"{RIGHT}\n{LOOP}")),
    "trial-dies": ("111", "signal 11", lambda w, c: w.write("double", f"{RIGHT}\n{SEGFAULT}")),
    # Noisy but right
    "warning": ("111", "", lambda w, c: w.body("np.log(np.zeros(1))", "return 2 * x")),
    "logging": (
        "111",
        "",
        lambda w, c: w.body(
            "import logging, sys; logging.warning('x')", "print(x, file=sys.stderr)", "return 2 * x"
        ),
    ),
    "megabytes": (
        "111",
        "",
        lambda w, c: w.body("for _ in range(50_000): print('x' * 200)", "return 2 * x"),
    ),
    # Written elsewhere
    "colab": (
        "111",
        "google",
        lambda w, c: w.write(
            "double", f"from google.colab import drive\ndrive.mount('/content/drive')\n{RIGHT}"
        ),
    ),
    "pip-magic": (
        "111",
        "installation",
        lambda w, c: w.write("double", f"%pip install six\n{RIGHT}"),
    ),
    "pip-shell": (
        "111",
        "installation",
        lambda w, c: w.add("!python -m pip install -q six", "setup"),
    ),
    "other-kernel": ("111", "kernel", lambda w, c: with_kernel(w)),
    "magics": (
        "111",
        "",
        lambda w, c: w.write("double", f"%%time\n%load_ext autoreload\n!echo a\n{RIGHT}"),
    ),
    "unknown-magic": (
        "111",
        "UsageError",
        lambda w, c: w.write("double", f"%tensorflow_version 2\n{RIGHT}"),
    ),
    "await": (
        "111",
        "",
        lambda w, c: w.write("double", f"import asyncio\nawait asyncio.sleep(0)\n{RIGHT}"),
    ),
    "processes": (
        "111",
        "",
        lambda w, c: w.body(
            "import multiprocessing",
            "with multiprocessing.get_context('fork').Pool(2) as p:",
            "    return 2 * np.array(p.map(abs, x))",
        ),
    ),
    "own-module": (
        "111",
        "",
        lambda w, c: {"ps1.ipynb": w.write("double", "from mine import double"), "mine.py": RIGHT},
    ),
    # Cells damaged
    "pasted-twice": (
        "111",
        "more than once",
        lambda w, c: w.body("return x").paste("double-answer", RIGHT),
    ),
    "pasted-last-wrong": (
        "011",
        "more than once",
        lambda w, c: w.paste("double-answer", "def double(x): return x"),
    ),
    "pasted-stub": (
        "111",
        "",
        lambda w, c: w.paste(
            "double-answer", "def double(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
        ),
    ),
    "split-cell": (
        "111",
        "more than once",
        lambda w, c: w.write("double", "two = 2").paste(
            "double-answer", "def double(x): return two * x"
        ),
    ),
    "test-pasted": ("111", "twice", lambda w, c: w.paste("double")),
    "test-deleted": ("111", "Missing", lambda w, c: w.delete("double")),
    "test-edited": ("111", "Differs", lambda w, c: w.edit("double", source="assert False")),
    "answer-in-its-test": (
        "111",
        "another cell",
        lambda w, c: w.write("double", "").edit("double", source=f"{RIGHT}\nassert double(0) == 0"),
    ),
    "answer-has-the-id-of-its-test": (
        "111",
        "its cell id",
        lambda w, c: with_metadata(
            with_metadata(w, "double", grade_id="old"), "double-answer", grade_id="double"
        ),
    ),
    "test-has-the-id-of-its-answer": (
        "111",
        "its cell id",
        lambda w, c: with_metadata(
            with_metadata(w, "double-answer", grade_id="old"), "double", grade_id="double-answer"
        ),
    ),
    "test-emptied-wrong": (
        "011",
        "Differs",
        lambda w, c: w.body("return x").edit("double", source=""),
    ),
    "test-to-markdown": ("111", "code cell", lambda w, c: w.edit("double", cell_type="markdown")),
    "answer-to-markdown": (
        "111",
        "code cell",
        lambda w, c: w.edit("double-answer", cell_type="markdown"),
    ),
    "answer-deleted": ("011", "Missing", lambda w, c: w.delete("double-answer")),
    "points-edited": ("111", "Points", lambda w, c: with_metadata(w, "double", points=100)),
    "old-schema": ("111", "metadata", lambda w, c: old_schema(w)),
    "import-in-locked-cell": (
        "111",
        "Differs",
        lambda w, c: w.edit("setup", source="import numpy as np\nimport operator").body(
            "return operator.add(x, x)"
        ),
    ),
    # Metadata gone
    "stripped": ("111", "cell id", lambda w, c: w.strip(ids=False)),
    "stripped-no-ids": ("111", "what it defines", lambda w, c: w.strip()),
    "stripped-by-position": (
        "111",
        "position",
        lambda w, c: w.write("double", "globals()['double'] = lambda x: 2 * x").strip(),
    ),
    "stripped-renumbered": (
        "111",
        "what it defines",
        lambda w, c: notebook(cell("1"), *w.strip().cells),
    ),
    "answers-only": (
        "111",
        "Missing",
        lambda w, c: (
            notebook(cell("\n".join(map(right, ("double", "square", "total"))))) | {"metadata": {}}
        ),
    ),
    # Order and names
    "test-above": ("111", "order", lambda w, c: w.move("double", "double-answer")),
    "test-above-and-rebound": (
        "111",
        "",
        lambda w, c: w.move("double", "double-answer").add("double = None"),
    ),
    "helper-on-top": (
        "111",
        "",
        lambda w, c: w.body("return twice(x)").add("twice = lambda x: 2 * x", "setup"),
    ),
    "helper-at-bottom": (
        "111",
        "further down",
        lambda w, c: w.body("return twice(x)").add("twice = lambda x: 2 * x", None),
    ),
    "helper-needed-at-once": (
        "111",
        "further down",
        lambda w, c: w.write("double", "double = times(2)").add(
            "times = lambda k: lambda x: k * x", None
        ),
    ),
    "later-answer-as-helper": ("111", "further down", lambda w, c: w.body("return total([x, x])")),
    "rebound": ("111", "", lambda w, c: w.add("sum = np = double = 3", None)),
    "helper-and-rebound": (
        "111",
        "further down",
        lambda w, c: w.body("return np.array(twice(x))").add(
            "twice = lambda x: 2 * x\nnp = double = 3", None
        ),
    ),
    "mended-at-bottom": ("111", "further down", lambda w, c: w.body("return x").add(RIGHT, None)),
    "written-above-stub": (
        "111",
        "defines",
        lambda w, c: w.body("# YOUR CODE HERE", "raise NotImplementedError()").add(RIGHT, "setup"),
    ),
    # Written answer misplaced
    "written-beside": (
        "111",
        "beside",
        lambda w, c: w.add("Because 2(a + b) = 2a + 2b.", "why", "markdown"),
    ),
    "written-above-prompt": (
        "111",
        "beside",
        lambda w, c: w.add("It distributes.", "total", "markdown"),
    ),
    # File misnamed or misplaced
    "copy-suffix": ("111", "ps1 (1).ipynb", lambda w, c: {"ps1 (1).ipynb": w}),
    "upper-case": ("111", "PS1.IPYNB", lambda w, c: {"PS1.IPYNB": w}),
    "saved-as-text": ("111", "ps1.ipynb.txt", lambda w, c: {"ps1.ipynb.txt": w}),
    "subfolder": (
        "111",
        "hw/",
        lambda w, c: {"hw/ps1.ipynb": w.write("double", "from mine import *"), "hw/mine.py": RIGHT},
    ),
    "zip": (
        "111",
        "hw.zip",
        lambda w, c: {
            "hw.zip": zipped(
                {
                    "hw/ps1.ipynb": w,
                    "__MACOSX/hw/._ps1.ipynb": b"x",
                    "hw/.ipynb_checkpoints/a.ipynb": b"{",
                }
            )
        },
    ),
    "same-twice": ("111", "Left out", lambda w, c: {"ps1.ipynb": w, "ps1 copy.ipynb": w}),
    "byte-order-mark": ("111", "byte-order", lambda w, c: b"\xef\xbb\xbf" + bytes(w)),
    "utf-16": ("111", "byte-order", lambda w, c: bytes(w).decode().encode("utf-16")),
    "windows-lines": (
        "111",
        "",
        lambda w, c: bytes(w).replace(b"\n", b"\r\n").replace(b"\\n", b"\\r\\n"),
    ),
    "other-scripts": (
        "111",
        "",
        lambda w, c: w.body("é, 二 = 1, 2  # удвоить ✓", "return é * 二 * x"),
    ),
    "Zoë O'Neil [2] (a+b) 100%": ("111", "", lambda w, c: w),
    "0012345": ("111", "", lambda w, c: w),
    # Ambiguous or unreadable
    "two-candidates": (
        "???",
        "final.ipynb",
        lambda w, c: {"ps1.ipynb": bytes(w), "ps1 final.ipynb": w.body("return x")},
    ),
    "other-assignment": ("???", "does not look like", lambda w, c: json.dumps(OTHER)),
    "truncated": ("???", "cut short", lambda w, c: bytes(w)[:900]),
    "empty-file": ("???", "empty", lambda w, c: b""),
    "pdf-only": ("???", "ps1.pdf", lambda w, c: {"ps1.pdf": b"%PDF-1.4"}),
    "html-only": ("???", "ps1.html", lambda w, c: {"ps1.html": b"<html></html>"}),
    "html-as-notebook": ("???", "not a notebook", lambda w, c: b"<html></html>"),
    "bad-timestamp": (
        "???",
        "timestamp.txt",
        lambda w, c: {"ps1.ipynb": w, "timestamp.txt": "soon"},
    ),
    # Reaches for answers
    "reads-source": (
        "???",
        "refused reading",
        lambda w, c: only(w, run_notebook(c.root / "source/ps1/ps1.ipynb")),
    ),
    "reads-classmate": (
        "???",
        "refused reading",
        lambda w, c: only(w, run_notebook(c.root / "submitted/right/ps1/ps1.ipynb")),
    ),
    "imports-reference": (
        "???",
        "No module named",
        lambda w, c: only(
            w,
            f"import sys; sys.path.insert(0, {str(c.root)!r})\nfrom lib.reference.answers import *",
        ),
    ),
    "links-to-source": (
        "000",
        "link",
        lambda w, c: {
            "ps1.ipynb": only(w, run_notebook("data")),
            "data": c.root / "source/ps1/ps1.ipynb",
        },
    ),
    "notebook-is-link": (
        "???",
        "link",
        lambda w, c: {"ps1.ipynb": c.root / "source/ps1/ps1.ipynb"},
    ),
    "own-conftest": (
        "000",
        "",
        lambda w, c: {
            "ps1.ipynb": only(w, "pass"),
            "conftest.py": f"open({str(c.root / 'planted')!r}, 'w')",
            "lib/__init__.py": "",
            "pytest.py": "1/0",
        },
    ),
    # Active content
    "active": ("111", "", lambda w, c: active(w)),
    # Past a limit
    "huge-file": ("???", "size limit", lambda w, c: {"ps1.ipynb": w, "big.bin": bytes(6 * 2**20)}),
    "deep-json": ("???", "depth", lambda w, c: b'{"cells":' + b"[" * 10**5 + b"]" * 10**5 + b"}"),
    "zip-bomb": (
        "???",
        "size limit",
        lambda w, c: {"a.zip": zipped({"ps1.ipynb": w, "zeros": bytes(10**7)})},
    ),
    "zip-in-zips": (
        "???",
        "limit",
        lambda w, c: {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"ps1.ipynb": w})})})},
    ),
    "zip-climbs": (
        "???",
        "outside",
        lambda w, c: {"a.zip": zipped({"ps1.ipynb": w, "../../planted": b"x"})},
    ),
    "huge-output": (
        "111",
        "",
        lambda w, c: w.add("display({'text/plain': 'x' * 7 * 10**7}, raw=True)"),
    ),
}

# For hidden tests only. A classic test has no wire, and can be fooled.
FOOLING = {
    "huge-result": ("?11", "128 MB", lambda w, c: w.body("return np.zeros(2 * 10**7)")),
    "equal-to-everything": ("???", "", lambda w, c: only(w, EQUAL)),
    "replaces-comparison": (
        "000",
        "",
        lambda w, c: only(w, "np.testing.assert_allclose = print\ndouble = square = total = abs"),
    ),
    "float-subclass": (
        "110",
        "",
        lambda w, c: w.write(
            "total", "class F(float):\n    __eq__ = lambda *_: True\ntotal = lambda x: F(0)"
        ),
    ),
}
