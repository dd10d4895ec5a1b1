"""Courses that need more of their machine than the toy course: files, programs and kernels."""

import json
import subprocess
import sys

import pytest
from machines import with_landlock_abi
from toy import Course, answer, cell, check, notebook

RIGHT = "def f(): return 1"


def graded(root, source, students=None, tests=None, config="", ok=True, files=None, **options):
    """By default one student hands in the solutions."""
    course = Course.make(root, not tests, source, tests, "c.Execute.timeout = 30\n" + config)
    for name, content in (files or {}).items():
        course.put(name, content).chmod(0o755 if name.endswith(".sh") else 0o644)
    for student, work in (students or {"kim": source}).items():
        course.submit(student, work)
    course.said = course.autograde(ok=ok, **options)
    return course


def hidden(*lines):
    body = "\n    ".join(lines)
    return f"import pytest\n@pytest.mark.exercise('f')\ndef test_f(student):\n    {body}\n"


@pytest.mark.parametrize("abi", [None, 1, 4])
def test_test_cells_may_run_programs_and_read_what_lies_around_them(tmp_path, abi):
    tests = {
        "given": "out = !./given.sh\nassert out == ['yes'], out",
        "plain": "out = !./notes.txt\nassert 'denied' in out[0], out",
        "compiled": "!echo 'int main(){return 7;}' > m.c && gcc m.c -o m\nout = !./m; echo $?\nassert out == ['7']",
        "pytest": "import sys\n!{sys.executable} -m pytest -q test_given.py\nassert _exit_code == 0",
        "relative": "assert open('../../../data/n.txt').read() == '5'",
        "folder": "import os\nassert os.getcwd().endswith('autograded/kim/ps1')",
        "itself": "import nbformat\nown = nbformat.read('ps1.ipynb', 4).cells\n"
        "assert own[0].metadata.nbgrader.grade_id == 'f-answer'",
        "hidden": "pass\n### BEGIN HIDDEN TESTS\n'SEC' 'RET'\n### END HIDDEN TESTS\nassert \"'SEC'\" + \" 'RET'\" not in open('ps1.ipynb').read()",
        "link": "import os\nopen('/tmp/k', 'w').write('1'); os.symlink('/tmp/k', 'k')\nassert open('k').read() == '1'",
        "notebook": "assert type(get_ipython()).__name__ == 'ZMQInteractiveShell' and 'IPKernelApp' in get_ipython().config",
        "kernel": "import sys\nassert sys.modules['ipykernel'].version_info\nfrom ipykernel.comm import Comm",
        "tmp": "!mkdir -p /tmp/d/e && echo 1 > /tmp/d/e/f && mv /tmp/d/e /tmp/d/g && cp -p /tmp/d/g/f .\nassert open('f').read() == '1\\n'",
    }
    source = notebook(answer("f", RIGHT), *(check(name, code) for name, code in tests.items()))
    files = {
        "source/ps1/given.sh": "echo yes",
        "source/ps1/notes.txt": "echo no",
        "source/ps1/test_given.py": "def test_it(tmp_path): assert tmp_path.exists()",
        "data/n.txt": "5",
    }
    config = "c.Grader.readable = ['data']\n"
    course = graded(tmp_path, source, config=config, files=files, prefix=with_landlock_abi(abi))
    assert course.scores()["kim"] == dict.fromkeys(tests, 1)


def test_data_that_was_not_made_readable_is_named_with_its_remedy(tmp_path):
    source = notebook(answer("f", "n = open('../../../data/n.txt').read()"), check("f", "n"))
    course = graded(tmp_path, source, ok=False, files={"data/n.txt": "5"})
    assert course.scores() == {"kim": {"f": None}} and "c.Grader.readable" in course.said
    assert f"refused reading `{tmp_path}/data/n.txt`" in course.status()["kim"]["notes"][0]


def test_a_kernel_in_another_environment_needs_neither_numgrade_nor_numpy(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    subprocess.run([tmp_path / "env/bin/pip", "install", "-q", "ipython<9"], check=True)
    site = Course(next(tmp_path.glob("env/lib/*/site-packages")))
    site.put("tool.py", "import os\nONE = int(os.environ['ONE'])")
    site.put("tool-1.dist-info/METADATA", "")
    argv = ["env", str(tmp_path / "env/bin/python"), "-m", "ipykernel", "-f", "{connection_file}"]
    spec = json.dumps({"argv": argv, "env": {"ONE": "1"}})

    def work(code):
        return notebook(answer("f", code), check("f", "f()"), kernel="other")

    source = work("import tool\ndef f(): return [tool.ONE]")
    students = {"kim": source, "ours": work("import numpy\ndef f(): return [numpy.int8(1)]")}
    options = {"ok": False, "env": {"JUPYTER_PATH": str(tmp_path / "course/jupyter")}}
    files = {"jupyter/kernels/other/kernel.json": spec}
    tests = hidden("assert student.f() == [1]")
    course = graded(tmp_path / "course", source, students, tests, files=files, **options)
    assert course.scores() == {"kim": {"f": 1}, "ours": {"f": None}}

    site.put("tool.py", "ONE = 22")
    site.put("tool-2.dist-info/METADATA", "")
    course.autograde(**options)
    assert course.scores()["kim"] == {"f": 0}


def test_a_package_that_starts_a_thread_or_reads_a_variable_is_loaded_as_at_home(tmp_path):
    site = Course(tmp_path / "site")
    site.put(
        "eager.py",
        "from concurrent import futures\npool = futures.ThreadPoolExecutor(1)\npool.submit(int).result()",
    )
    site.put("tuned.py", "import os\nONE = int(os.environ.get('ONE', 0))")

    def work(code):
        return notebook(answer("f", code), check("f", "assert f() == 1"))

    source = work("import tuned, eager\nf = lambda: eager.pool.submit(int, 1).result()")
    students = {
        "thread": source,
        "variable": work("import os\nos.environ['ONE'] = '1'\nimport tuned\nf = lambda: tuned.ONE"),
        "namesake": {"ps1.ipynb": work("from tuned import f"), "tuned.py": RIGHT},
    }
    course = graded(tmp_path / "course", source, students, env={"PYTHONPATH": str(site.root)})
    assert course.scores() == {name: {"f": 1} for name in students}


def test_a_hidden_test_finds_the_generators_where_the_notebook_left_them(tmp_path):
    code = """import multiprocessing, random, time, numpy as np
random.seed(5); np.random.seed(5)
def draw(_): time.sleep(0.2); return np.random.default_rng().random(), random.random()
def f():
    here = random.random(), np.random.rand()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return here, sum(pool.map(draw, range(4), 1), ())"""
    tests = hidden(
        "import random, numpy as np",
        "here, workers = student.f()",
        "assert here == (random.Random(5).random(), np.random.RandomState(5).rand())",
        "assert len(set(workers)) == 8",
    )
    source = notebook(answer("f", code), check("f", "pass"))
    assert graded(tmp_path, source, tests=tests).scores() == {"kim": {"f": 1}}


def test_a_timer_from_an_earlier_cell_ticks_in_a_hidden_test(tmp_path):
    code = """import signal, time
ticks = []
signal.signal(signal.SIGALRM, lambda *_: ticks.append(1))
signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
def f():
    ticks.clear()
    time.sleep(0.3)
    return bool(ticks)"""
    source = notebook(answer("f", code), check("f", "pass"))
    course = graded(tmp_path, source, tests=hidden("assert student.f()"))
    assert course.scores() == {"kim": {"f": 1}} and course.status()["kim"]["notes"] == []


def test_a_notebook_with_threads_outlives_a_test_that_hangs_or_crashes_in_it(course):
    pool = "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(int)"
    for student, line in {
        "hangs": "while x.any(): pass",
        "dies": "x.any() and __import__('os').abort()",
    }.items():
        work = course.work().body(line, "return x").add(pool, "setup")
        course.submit(
            student, work.write("total", "total = lambda x: pool.submit(sum, x).result()")
        )
    course.autograde()
    assert course.digits() == {"hangs": "011", "dies": "011"}


REPORTS = {
    "print": "import sys\nif f() != 1: print('no', file=sys.stderr)",
    "traceback": "import traceback\ntry: assert f() == 1\nexcept AssertionError: traceback.print_exc()",
    "logging": "import logging\nif f() != 1: logging.error('no')",
    "warning": "import warnings\nif f() != 1: warnings.warn('no')",
    "file": "from checks import expect\nexpect(f() == 1)",
    "cell": "given(f() == 1)",
    "descriptor": "import os\nif f() != 1: os.write(2, b'no')\npass",
    "program": "import subprocess\nif f() != 1: subprocess.run('echo no >&2', shell=True)\npass",
    "thread": "import sys, threading\nt = threading.Thread(target=sys.stderr.write, args=['no' * (f() != 1)])\nt.start(); t.join()",
    "worker": "import multiprocessing as mp\np = mp.get_context('fork').Process(target=given, args=[f() == 1])\np.start(); p.join()",
}
NOISES = {
    "quiet": "pass",
    "print": "print('x', file=sys.stderr)",
    "logging": "logging.warning('x')",
    "descriptor": "os.write(2, b'x')",
    "program": "os.system('echo x >&2')",
    "file": "mine.talk()",
    "pool": "__import__('concurrent.futures').futures.ThreadPoolExecutor().submit(sys.stderr.write, 'x').result()",
}


def test_stderr_fails_a_test_by_any_route_but_the_students_own(tmp_path):
    def work(noise, value):
        given = cell("import sys\ndef given(ok):\n    if not ok: sys.stderr.write('no')")
        code = f"import logging, os, sys, mine\ndef f():\n    {noise}\n    return {value}"
        return notebook(given, answer("f", code), *(check(k, v) for k, v in REPORTS.items()))

    mine = "import sys\ndef talk(): sys.stderr.write('x')"
    students = {
        f"{name}-{value}": {"ps1.ipynb": work(noise, value), "mine.py": mine}
        for name, noise in NOISES.items()
        for value in (0, 1)
    }
    source = work("pass", 1)
    source["cells"][1]["source"] = RIGHT
    files = {"source/ps1/checks.py": "import sys\ndef expect(ok): ok or sys.stderr.write('no')"}
    scores = graded(tmp_path, source, students, files=files).scores()
    assert scores == {name: dict.fromkeys(REPORTS, int(name[-1])) for name in students}


def test_what_the_solutions_write_to_stderr_too_is_no_verdict(tmp_path):
    def work(value):
        old = "import warnings\nwarnings.warn('old', FutureWarning)\nassert f() == 1"
        talks = "import sys\nprint('Ran 1 test', file=sys.stderr)"
        return notebook(
            answer("f", f"f = lambda: {value}"), check("old", old), check("talks", talks)
        )

    course = graded(tmp_path, work(1), {"right": work(1), "wrong": work(0)}, ok=False)
    assert course.scores() == {
        "right": {"old": 1, "talks": None},
        "wrong": {"old": 0, "talks": None},
    }


@pytest.mark.parametrize(("config", "score"), [("", 1), ("c.Grader.inputs_unchanged = True", 0)])
def test_a_changed_argument_costs_only_where_the_course_says_so(tmp_path, config, score):
    source = notebook(answer("f", "def f(x):\n    x.sort()\n    return x[0]"), check("f", "pass"))
    course = graded(tmp_path, source, tests=hidden("assert student.f([2, 1]) == 1"), config=config)
    assert course.scores() == {"kim": {"f": score}}


def test_a_visible_check_leaves_the_students_names_alone(tmp_path):
    def work(code):
        visible = check("f", "one, table = f(), {'k': 1}")
        return notebook(answer("f", code), visible, check("later", "assert table['k']"))

    students = {
        "kim": work("def one(): return 1\ndef f(): return one()"),
        "table": work(f"table = 0\n{RIGHT}"),
    }
    course = graded(tmp_path, work(RIGHT), students, hidden("assert student.f() == 1"))
    assert course.scores() == {name: {"f": 1, "later": 1} for name in students}


def test_forbid_tells_a_students_function_from_a_librarys(tmp_path):
    def work(code):
        return notebook(answer("f", code), check("f", "pass"))

    own = "def median(x): return sorted(x)[1]\n"
    students = {
        "module": {"ps1.ipynb": work("from mine import median as f"), "mine.py": own},
        "package": {"ps1.ipynb": work("from lib.mine import median as f"), "lib/mine.py": own},
        "evaluated": work(f"space = {{}}\nexec({own!r}, space)\nf = space['median']"),
        "through-module": {
            "ps1.ipynb": work("from mine import f"),
            "mine.py": "from statistics import median as f",
        },
    }
    tests = hidden("assert student.f([3, 1, 2]) == 2").replace("'f')", "'f', forbid=['median'])")
    source = work("import lib.public\nf = lambda x: 2")
    course = graded(tmp_path, source, students, tests, files={"lib/public/__init__.py": ""})
    assert course.scores() == {name: {"f": int(name != "through-module")} for name in students}
