"""formgrader and the feedback page, in Chromium."""

import csv
import os
import socket
import subprocess
import time

import pytest
from toy import BIN, Course
from troubles import active

NAME = "<img src=x onerror=\"document.title='owned'\">"
TOKEN = "only-for-this-test"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course.make(tmp_path_factory.mktemp("course"), classic=True)
    work = active(course.work().body("raise ValueError('<b>mine</b>')"))
    work["ps1.ipynb"].add(
        "print(In)\nimport linecache; print(linecache.getlines('<cell 10>'))", None
    )
    course.submit(NAME, work)
    course.autograde()
    course.run("nbgrader", "generate_feedback", "ps1")
    return course


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.requested = []
    page.on("request", lambda request: page.requested.append(request.url))
    yield page
    page.close()


def test_feedback_is_inert_and_self_contained(graded, page):
    page.goto(graded.feedback(NAME).as_uri())
    assert page.title() == f"ps1: feedback for {NAME}"
    assert [url for url in page.requested if not url.startswith("data:")] == [page.url]
    assert (
        page.locator("script, iframe, link, [onerror], [onload], a[href^=javascript]").count() == 0
    )
    assert page.locator("math msup").bounding_box()["height"] > 0
    assert page.get_by_alt_text("proof").evaluate("picture => picture.naturalWidth") == 1
    text = page.locator("body").text_content()
    assert "ValueError: <b>mine</b>" in text and "line 2: raise ValueError" in text
    assert "[hidden]" in text and "np.array([1, 2, 7])" not in text
    assert [path.name for path in graded.feedback(NAME).parent.iterdir()] == ["ps1.html"]


@pytest.fixture
def formgrader(graded, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--allow-root",
        f"--IdentityProvider.token={TOKEN}",
    ]
    server = subprocess.Popen(
        [BIN / "jupyter-server", *options],
        cwd=graded.root,
        env=os.environ | {"HOME": str(tmp_path)},
    )
    try:
        for _ in range(1200):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/formgrader"
    finally:
        server.terminate()
        server.wait()


def test_formgrader_saves_a_mark_and_runs_nothing_of_the_students(graded, formgrader, page):
    page.goto(f"{formgrader.removesuffix('formgrader')}login")
    page.locator("input[name=password]").first.fill(TOKEN)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "login" not in url)
    page.goto(f"{formgrader}/gradebook/ps1/ps1")
    page.get_by_text("Submission #1").click()
    score = page.locator("input#why")
    page.wait_for_function("document.querySelector('input#double')?.placeholder === '0'")
    with page.expect_response(lambda response: response.request.method == "PUT"):
        score.fill("1.5")
        score.blur()
    assert page.get_by_alt_text("proof").evaluate("picture => picture.naturalWidth") == 1
    assert page.title() != "owned"
    assert (
        page.locator("#notebook")
        .locator("script, [onerror], [onload], a[href^=javascript]")
        .count()
        == 0
    )
    assert page.locator("math msup").count() == 1
    for path in ("manage_students", "manage_submissions/ps1"):
        page.goto(f"{formgrader}/{path}")
        page.get_by_text(NAME).first.wait_for()
        assert page.title() != "owned"

    graded.run("nbgrader", "export")
    (row,) = csv.DictReader((graded.root / "grades.csv").open())
    assert (row["student_id"], row["score"]) == (NAME, "3.5")
    assert graded.status()[NAME]["status"] == "graded"


def test_the_report_warns_of_a_test_that_most_fail(course, page):
    course.put(
        "tests/hidden/ps1/mistakes.py",
        "from autograder import mistake\n@mistake('double', 'One <b>too</b> many.')\ndef triple(x): return 3 * x",
    )
    for student in ("ann", "bo", NAME):
        course.submit(student, course.work().body("return 3 * x"))
    course.submit("right", course.work())
    course.submit("torn", b"{")
    course.autograde(ok=False)
    page.goto(course.run("numgrade", "report", "ps1").strip())
    assert page.title() == "ps1: class report" and page.requested == [page.url]
    assert page.locator("aside li").all_inner_texts() == [
        "double, 3 of 4: Each entry is doubled. tests/hidden/ps1/test_ps1.py::test_double"
    ]
    text = page.locator("body").text_content()
    assert "One <b>too</b> many." in text and f"{NAME}, ann, bo" in text and "cut short" in text
