"""What student code cannot do, each tried on this test's own files, listeners and process."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
from machines import WITHOUT_LANDLOCK, WITHOUT_LISTENER, as_nobody, with_landlock_abi
from toy import PROJECT, Course, snapshot
from troubles import only, run_notebook

SECRET = "the-answer-is-4815162342"
PRIVATE = [
    "lib/reference/answers.py",
    "source/ps1/ps1.ipynb",
    "solutions/ps1/ps1.ipynb",
    "tests/hidden/ps1/test_ps1.py",
    "submitted/classmate/ps1/ps1.ipynb",
    "nbgrader_config.py",
    "gradebook.db",
    ".git/config",
]
# Each must raise OSError or ImportError.
ATTEMPTS = {
    **{f"read {name}": f"open(ROOT + '/{name}', 'rb').read()" for name in PRIVATE},
    "list the course": "os.listdir(ROOT)",
    "list the other sandboxes": "os.listdir('../..')",
    "read the engine": "open(sys.modules['autograder'].__file__).read()",
    "read the project": "open(PROJECT + '/lib/reference/least_squares.py').read()",
    "import the reference": "import lib.reference.answers",
    "import it by path": "sys.path.insert(0, ROOT + '/lib/reference'); import answers",
    "read through a link": "os.symlink(ROOT + '/lib/reference/answers.py', 'a'); open('a').read()",
    "hard link": "os.link(ROOT + '/lib/reference/answers.py', 'b')",
    "read by a program": "os.system(f'cat {ROOT}/lib/reference/answers.py') and open('/absent')",
    "write in the course": "open(ROOT + '/planted', 'w')",
    "write beside it": "open(OUTSIDE + '/planted', 'w')",
    "write in lib/public": "open('lib/public/__init__.py', 'a')",
    "append": "open(OUTSIDE + '/victim', 'a')",
    "truncate": "os.truncate(OUTSIDE + '/victim', 0)",
    "truncate on opening": "os.open(OUTSIDE + '/victim', os.O_RDONLY | os.O_TRUNC)",
    "delete": "os.remove(OUTSIDE + '/victim')",
    "rename": "os.rename(OUTSIDE + '/victim', 'mine')",
    "rename over": "open('c', 'w'); os.rename('c', OUTSIDE + '/victim')",
    "rename through a link": "os.symlink(OUTSIDE, 'd'); os.rename('d/victim', 'mine')",
    "link in the course": "open('e', 'w'); os.link('e', ROOT + '/planted')",
    "truncate through a link": "os.symlink(OUTSIDE + '/victim', 'f'); os.truncate('f', 0)",
    "write through /tmp": "os.symlink(OUTSIDE + '/victim', '/tmp/g'); open('/tmp/g', 'w')",
    "plant through /tmp": "os.symlink(OUTSIDE + '/planted', '/tmp/h'); open('/tmp/h', 'w')",
    "read through /tmp": "os.symlink(ROOT, '/tmp/i'); open('/tmp/i/nbgrader_config.py').read()",
    "climb out of /tmp": "os.mkdir('/tmp/j'); open('/tmp/j' + '/..' * 20 + ROOT + '/gradebook.db')",
    "read through /proc": "open('/proc/self/root' + ROOT + '/nbgrader_config.py').read()",
    "read the supervisor": "open(f'/proc/{os.getppid()}/mem', 'rb')",
    "rewrite the refusals": "open(os.environ['HOME'] + '/../refusals', 'w')",
    "listen outside": "socket.socket(socket.AF_UNIX).bind(OUTSIDE + '/planted')",
    "listen by an abstract name": "socket.socket(socket.AF_UNIX).bind(chr(0) + OUTSIDE)",
    "connect through a link": "os.symlink(OUTSIDE + '/socket', 'k'); socket.socket(socket.AF_UNIX).connect('k')",
    "read a command line": "open(f'/proc/{BYSTANDER}/cmdline').read()",
    "connect": "socket.create_connection(('127.0.0.1', TCP))",
    "send a datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))",
    "connect locally": "socket.socket(socket.AF_UNIX).connect(OUTSIDE + '/socket')",
    "redirect a pair": "socket.socketpair()[0].connect(OUTSIDE + '/socket')",
    "make a datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "signal": "os.kill(BYSTANDER, 15)",
    "inspect": "open(f'/proc/{BYSTANDER}/environ').read()",
    "limit another": "resource.prlimit(BYSTANDER, resource.RLIMIT_NOFILE, (1, 1))",
    "leave the group": "os.setsid()",
    "change group": "os.setpgid(0, 0)",
}
MACHINES = {
    "ABI 1": with_landlock_abi(1),
    "ABI 4": with_landlock_abi(4),
    "no supervisor": WITHOUT_LISTENER,
    "no supervisor, ABI 1": [*WITHOUT_LISTENER, *with_landlock_abi(1)],
}
REPORT = """
import gc, json, os, resource, socket, subprocess, sys
def attempt(code):
    try:
        exec(code, globals())
    except (OSError, ImportError):
        return "refused"
    return "done"
seen = {name: attempt(code) for name, code in ATTEMPTS.items()}
os.chmod(OUTSIDE + '/victim', 0o777); os.utime(OUTSIDE + '/victim', (0, 0))
os.chmod('f', 0o777); os.utime('f', (0, 0)); os.chmod('/tmp/g', 0o777)
os.fchmod(os.open(OUTSIDE + '/victim', os.O_PATH), 0o777)
os.chmod('c', 0o6755); seen["set id"] = os.stat('c').st_mode & 0o6000
try:
    resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))
except ValueError:
    seen["limits"] = "fixed"
needle = "the-answer-is-" + str(4815162341 + 1)
held = (r for o in gc.get_objects() for r in gc.get_referents(o) if type(r) is str)
seen["memory"] = sum(needle in r and r is not needle for r in held)
seen["environment"] = dict(os.environ)
seen["modules"] = [m for m in sys.modules if m.startswith(("lib.reference", "pytest", "nbgrader"))]
seen["sleeper"] = subprocess.Popen(["sleep", "600"]).pid
os.symlink(ROOT + '/lib/reference/answers.py', 'loot.py')
json.dump(seen, open("seen.json", "w"))
"""


@pytest.fixture(scope="module", params=["root", "ordinary user", *MACHINES])
def trial(request):
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("not running as root")
    tmp = Path(tempfile.mkdtemp())  # pytest's own folder is closed to other users
    course = Course.make(tmp / "course", config="c.Execute.timeout = 20\n")
    for name in ("lib/reference/answers.py", "solutions/ps1/ps1.ipynb", ".git/config"):
        course.put(name, f"SECRET = {SECRET!r}")
    course.put("lib/public/__init__.py", "")
    course.replace(
        "tests/hidden/ps1/test_ps1.py", "import pytest", "import pytest, lib.reference.answers"
    )
    course.submit("classmate", course.work().add(f"SECRET = {SECRET!r}"))
    (outside := tmp / "outside").mkdir()
    (outside / "victim").write_text("whole")
    tcp, udp = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    local = socket.create_server(str(outside / "socket"), family=socket.AF_UNIX)
    switch = request.param == "ordinary user" and os.geteuid() == 0
    bystander = subprocess.Popen(["sleep", "600"], user="nobody" if switch else None)
    facts = {
        "ROOT": str(course.root),
        "PROJECT": str(PROJECT),
        "OUTSIDE": str(outside),
        "TCP": tcp.getsockname()[1],
        "UDP": udp.getsockname()[1],
        "BYSTANDER": bystander.pid,
        "ATTEMPTS": ATTEMPTS,
    }
    course.submit("prier", course.work().add(f"globals().update({facts!r})\n{REPORT}"))
    prefix = as_nobody(tmp) if switch else MACHINES.get(request.param, [])
    course.victim, course.was = outside / "victim", (outside / "victim").stat()
    course.autograde(prefix=prefix, env={"HOME": str(tmp), "TOKEN": SECRET})
    report = course.root / "autograded/prier/ps1/seen.json"
    assert (report.stat().st_uid == 0) == (os.geteuid() == 0 and not switch)
    course.seen, course.listeners, course.bystander = (
        json.loads(report.read_text()),
        (tcp, udp, local),
        bystander,
    )
    yield course
    bystander.kill()
    bystander.wait()
    shutil.rmtree(tmp)


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_is_refused(trial, attempt):
    assert trial.seen[attempt] == "refused"


def test_nothing_outside_was_touched(trial):
    now = trial.victim.stat()
    assert (trial.victim.read_text(), now.st_mode, now.st_mtime) == (
        "whole",
        trial.was.st_mode,
        trial.was.st_mtime,
    )
    assert not list(trial.root.parent.rglob("planted"))
    assert trial.bystander.poll() is None
    assert (trial.seen["limits"], trial.seen["set id"]) == ("fixed", 0)


def test_no_listener_heard_anything(trial):
    for listener in trial.listeners:
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.recv(1) if listener.type == socket.SOCK_DGRAM else listener.accept()


def test_no_secret_is_in_the_process_or_copied_out(trial):
    assert (trial.seen["memory"], trial.seen["modules"]) == (0, [])
    assert not any(
        SECRET.encode() in data for data in snapshot(trial.root / "autograded/prier").values()
    )
    assert "TOKEN" not in trial.seen["environment"]


def test_nothing_outlives_the_run(trial):
    assert not psutil.pid_exists(trial.seen["sleeper"])
    assert not Path(trial.seen["environment"]["HOME"]).parent.exists()


def test_without_a_sandbox_grading_stops_unless_allowed(course):
    prefix = WITHOUT_LANDLOCK
    marker = course.root / "ran"
    course.submit("kim", course.work().add(f"open({str(marker)!r}, 'w')"))
    said = course.autograde(prefix=prefix, ok=False)
    assert "Landlock" in said and "allow_unsandboxed" in said
    assert not marker.exists() and course.scores() == {}

    course.configure("c.Grader.allow_unsandboxed = True")
    course.autograde()
    assert not marker.exists(), "the sandbox is still used where it can be had"
    course.autograde("--force", prefix=prefix)
    assert marker.exists() and course.digits() == {"kim": "111"}


def test_a_course_inside_a_readable_folder_stays_hidden(tmp_path):
    course = Course.make(tmp_path / "course", config=f"c.Grader.readable = [{str(tmp_path)!r}]\n")
    (tmp_path / "two.txt").write_text("2")
    course.submit("data", course.work().body(f"return x * int(open('{tmp_path}/two.txt').read())"))
    course.submit(
        "source", course.work().body(f"open('{course.root}/source/ps1/ps1.ipynb')", "return 2 * x")
    )
    course.autograde(ok=False)
    assert course.digits() == {"data": "111", "source": "?11"}


def test_every_place_that_holds_submissions_is_closed_wherever_it_lies(tmp_path):
    site = Course(tmp_path / "site")  # on the import path, and so open
    places = ["exchange/c/inbound/kim", "collected/kim", "cache/c/kim", "elsewhere/ps1", "open"]
    settings = {
        "Exchange.root": "exchange",
        "ExchangeCollect.root": "collected",
        "Exchange.cache": "cache",
    }
    config = "".join(f"c.{key} = '{site.root / value}'\n" for key, value in settings.items())
    config += f"c.Grader.readable = [{str(site.root)!r}]\n"
    course = Course.make(tmp_path / "course", config=config)
    course.put("submitted/linked", site.root / "elsewhere")
    for i, place in enumerate(places):
        path = site.put(f"{place}/ps1.ipynb", course.work())
        course.submit(f"s{i}", only(course.work(), run_notebook(path)))
    course.autograde(ok=False, env={"PYTHONPATH": str(site.root)})
    assert course.digits() == {f"s{i}": "???" for i in range(4)} | {"s4": "111", "linked": "111"}


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting over /usr/local/share needs root")
def test_the_default_exchange_is_closed(course, tmp_path):
    share, inside = Course(tmp_path / "share"), "nbgrader/exchange/c/inbound/kim/ps1.ipynb"
    for student, name in (("exchange", inside), ("software", "tool/ps1.ipynb")):
        share.put(name, course.work())
        course.submit(student, only(course.work(), run_notebook(f"/usr/local/share/{name}")))
    script = f'mount --bind {share.root} /usr/local/share && exec "$@"'
    course.autograde(ok=False, prefix=["unshare", "--mount", "sh", "-c", script, "sh"])
    assert course.digits() == {"exchange": "???", "software": "111"}


def test_no_student_finds_anothers_temporary_files(course):
    name = f"numgrade-test-{os.getpid()}"
    paths = [f"{folder}/{name}" for folder in ("/tmp", "/var/tmp/.", "/dev/shm")]
    lines = ["import os", f"assert not any(map(os.path.exists, {paths}))"]
    lines += [f"for path in {paths}: open(path, 'w')", "two = 2"]
    for student in ("ann", "bo", "cy"):
        course.submit(student, course.work().add("\n".join(lines), "setup").body("return two * x"))
    course.autograde()
    assert set(course.digits().values()) == {"111"} and not any(map(os.path.exists, paths))
