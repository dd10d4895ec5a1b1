"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import shutil
import subprocess

import psutil
import pytest
from distributed import Client
from test_faults import assert_gone, contents, family, recorded, until
from toy import BIN, Course


@pytest.fixture
def cluster(tmp_path):
    """As root, the workers see an empty folder where the course is: no disk is shared."""
    (course := tmp_path / "course").mkdir()
    file = tmp_path / "scheduler.json"
    hide = ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs none {course} && exec "$@"', "sh"]
    common = [
        "--host=127.0.0.1",
        f"--scheduler-file={file}",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
    ]
    worker = [
        *(hide if os.geteuid() == 0 else []),
        BIN / "dask",
        "worker",
        "--nthreads=1",
        "--no-nanny",
    ]
    commands = [[BIN / "dask", "scheduler", "--port=0"], worker, worker]
    processes = [subprocess.Popen([*command, *common], cwd=tmp_path) for command in commands]
    try:
        with Client(scheduler_file=str(file)) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_gradebook_even_if_a_worker_dies(tmp_path, cluster):
    address, workers = cluster
    course = Course.make(tmp_path / "course", config="c.Execute.timeout = 10\n")
    for i in range(30):
        course.submit(f"s{i:02}", course.work().body(f"return {2 + i % 2} * x  # {i}"))
    course.submit("caller", course.work().body("import socket; socket.socket()", "return 2 * x"))
    course.autograde(ok=False)
    expected = contents(course)
    assert course.digits()["caller"] == "?11"

    course.configure(f"c.Grader.cluster = {address!r}")
    for kill in (False, True):
        shutil.rmtree(course.root / "autograded")
        (course.root / "gradebook.db").unlink()
        run = course.start_autograde()
        until(lambda: recorded(course) >= 8)
        started = [process for worker in workers for process in family(worker.pid)]
        assert started and not psutil.Process(run.pid).children()
        if kill:
            workers[0].kill()
        run.join()
        assert run.exitcode == 1 and contents(course) == expected
        assert_gone(started)


def test_a_function_may_start_a_cluster_closed_by_tls(course):
    options = "n_workers=1, host='127.0.0.1', security=True, dashboard_address=None, scheduler_kwargs={'dashboard_address': '127.0.0.1:0'}"
    course.configure(
        f"import distributed\nc.Grader.cluster = lambda: distributed.LocalCluster({options})"
    )
    course.submit("kim", course.work())
    course.autograde(env={})
    assert course.digits() == {"kim": "111"}
