"""From each platform's zip to its filled gradebook file and feedback zip. Students are simulated."""

import csv
import io
import zipfile

import pytest
from toy import Course, snapshot
from troubles import zipped

from autograder.course import CourseError
from autograder.platforms import read_roster

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),PS 1 (88),Current Score
,,,,,,Manual Posting,
"    Points Possible",,,,,5.00,10.00,(read only)
"Núñez, Zoë",11,0011,znunez,A,4.50,{zoe},90.00
"Lee, Sam",12,0012,slee1,A,,{sam},
"Lee, Sam",13,0013,slee2,B,3.00,{namesake},60.00
"=Absent, Al",14,0014,absent,B,,,
"Torn, Tia",15,0015,torn,B,,,
"Wordy, Wu",16,0016,wordy,B,,,
"Excused, Eve",17,0017,eve,B,,EX,
"""
MOODLE = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments
Participant 11,Zoë Núñez,znunez@example.org,Submitted,{zoe},10.00,Yes,"Wednesday, January 13, 2027, 9:00 PM",-,
Participant 12,Sam Lee,slee1@example.org,Submitted,{sam},10.00,Yes,"Thursday, 14 January 2027, 1:05 AM",-,"two
lines, ""quoted\"\"\"
Participant 13,Sam Lee,slee2@example.org,Submitted,{namesake},10.00,Yes,"Wednesday, January 13, 2027, 9:00 PM",-,
Participant 14,Al Absent,absent@example.org,No submission,,10.00,Yes,-,-,
Participant 15,Tia Torn,torn@example.org,Submitted,,10.00,Yes,"Wednesday, January 13, 2027, 9:00 PM",-,
Participant 16,Wu Wordy,wordy@example.org,Submitted,,10.00,Yes,"Wednesday, January 13, 2027, 9:00 PM",-,
"""
BRIGHTSPACE = """OrgDefinedId,Username,Last Name,First Name,Quiz Points Grade <Numeric MaxPoints:5>,ps1 Points Grade <Numeric MaxPoints:10 Weight:5>,End-of-Line Indicator
#0011,#znunez,Núñez,Zoë,4.5,{zoe},#
#0012,#slee1,Lee,Sam,,{sam},#
#0013,#slee2,Lee,Sam,3,{namesake},#
#0014,#absent,Absent,Al,,,#
#0015,#torn,Torn,Tia,,,#
#0016,#wordy,Wordy,Wu,,,#
"""
EMPTY = {"zoe": "", "sam": "", "namesake": ""}
FILLED = {"zoe": "6.00", "sam": "6.00", "namesake": "4.00"}
# The names of: Zoë's file, Sam's first and second attempts, the other Sam's, Tia's and Wu's.
PLATFORMS = {
    "canvas": (
        CANVAS,
        "nunezzoe_11_501_ps1.ipynb|leesam_12_502_ps1.ipynb|leesam_LATE_12_509_ps1-1.ipynb|leesam_13_503_my_ps1_2.ipynb|torntia_15_504_ps1.ipynb|wordywu_16_505_ps1.ipynb",
        ["nunezzoe_11_501_", "leesam_LATE_12_509_", "leesam_13_503_"],
    ),
    "moodle": (
        MOODLE,
        "Zoë Núñez_11_assignsubmission_file/ps1.ipynb||Sam Lee_12_assignsubmission_file_/ps1.ipynb|Sam Lee_13_assignsubmission_file_ps1.ipynb|Tia Torn_15_assignsubmission_file/ps1.ipynb|Wu Wordy_16_assignsubmission_file/a/ps1.ipynb",
        [f"{who}_assignsubmission_file/" for who in ("Zoë Núñez_11", "Sam Lee_12", "Sam Lee_13")],
    ),
    "brightspace": (
        BRIGHTSPACE,
        "1-9 - Zoe\u0308 Nu\u0301n\u0303ez - Jan 13, 2027 900 PM/ps1.ipynb|2-9 - Sam Lee - Jan 13, 2027 1005 PM/ps1.ipynb|2-9 - Sam Lee - Jan 14, 2027 105 AM/ps1.ipynb|3-9 - slee2 Sam Lee - Jan 13, 2027 4:17 PM - ps1.ipynb|5-9 - Torn, Tia - Jan 13, 2027 900 PM/ps1.ipynb|6-9 - Wu Wordy - Jan 13, 2027 900 PM/ps1.ipynb",
        [
            "1-9 - Zoë Núñez - Jan 13, 2027 900 PM/",
            "2-9 - Sam Lee - Jan 14, 2027 105 AM/",
            "3-9 - slee2 Sam Lee - Jan 13, 2027 4:17 PM/",
        ],
    ),
}


def collect(course, members, *options, ok=True):
    course.put("download.zip", zipped(members))
    return course.run(
        "numgrade", "collect", "ps1", "download.zip", "--gradebook", "book.csv", *options, ok=ok
    )


def export(course, *options, **how):
    files = ("--gradebook", "book.csv", "--output", "out.csv")
    return course.run("numgrade", "export", "ps1", *files, *options, **how)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_from_zip_to_grades_and_feedback(course, platform):
    template, names, replies = PLATFORMS[platform]
    template = template.replace("\n", "\r\n")
    course.configure("c.Lateness.timezone = 'America/Toronto'")
    course.put("book.csv", template.format(**EMPTY))
    wrong, written = course.work().body("return x"), course.work().edit("why", source="Because.")
    works = [course.work(), course.work().body("return 0"), course.work(), wrong, b"{", written]
    members = dict(zip(names.split("|"), works, strict=True)) | {
        "notes.txt": b"stray",
        "index.html": b"",
    }
    if first := members.pop("", None):  # Moodle keeps one attempt, so it came in an earlier zip
        course.put("book.csv", template.format(**EMPTY).replace("14 January", "12 January"))
        collect(course, {"Sam Lee_12_assignsubmission_file/ps1.ipynb": first})
        course.put("book.csv", template.format(**EMPTY))

    said = collect(course, members, ok=False)
    assert "notes.txt" in said and "sent nothing: absent" in said
    if platform == "brightspace":
        assert "fits slee1 and slee2" in said and not (course.root / "submitted/slee1").exists()
        collect(course, members, "--match", "2-9=slee1", ok=False)
    before = snapshot(course.root)
    assert "5 unchanged" in collect(course, members, ok=False)
    assert snapshot(course.root) == before
    (earlier,) = course.root.glob("attempts/slee1*/ps1/*/ps1.ipynb")
    assert b"return 0" in earlier.read_bytes()
    times = [path.read_text() for path in course.root.glob("submitted/slee1*/ps1/timestamp.txt")]
    assert times == ([] if platform == "canvas" else ["2027-01-14 06:05:00 UTC"])

    course.autograde(ok=False)
    said = export(course)
    assert (course.root / "out.csv").read_bytes() == template.format(**FILLED).encode()
    for words in (
        "missing, left blank: absent",
        "review, left blank: torn",
        "marking, left blank: wordy",
    ):
        assert words in said
    with zipfile.ZipFile(course.root / "out-feedback.zip") as archive:
        assert archive.namelist() == [f"{reply}ps1-feedback.html" for reply in replies]
        assert b"2 of 5 points" in archive.read(archive.namelist()[2])


def resaved(text, separator=",", quoting=csv.QUOTE_MINIMAL, change=str):
    out = io.StringIO()
    rows = ([change(cell) for cell in row] for row in csv.reader(io.StringIO(text)))
    csv.writer(out, delimiter=separator, quoting=quoting).writerows(rows)
    return out.getvalue()


def with_commas(cell):
    return cell.replace(".", ",") if cell.replace(".", "").isdigit() else cell


SAVED = {
    "semicolons": lambda text: resaved(text, ";", change=with_commas),
    "decimal commas": lambda text: resaved(text, change=with_commas),
    "tabs": lambda text: resaved(text, "\t"),
    "all quoted": lambda text: resaved(text, quoting=csv.QUOTE_ALL),
    "byte-order mark": lambda text: "\ufeff" + text,
    "upper case": lambda text: text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2],
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n,,,\n", 1) + ",,,,\n",
    "title": lambda text: "Grades for the course, week 1\n\n" + text,
    "ids as decimals": lambda text: text.replace(",12,0012", ",12.0,0012"),
    "a row of totals": lambda text: text + "Total,,,,7.5\n",
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(tmp_path, platform, way):
    def read(text):
        (path := tmp_path / "book.csv").write_bytes(text.encode())
        roster = read_roster(path)
        (column,) = roster.column_for("ps1")
        people = [
            (p.id, p.key, p.first_name, p.last_name, p.row[column.index]) for p in roster.people
        ]
        return roster, column, (people, column.index, column.maximum)

    clean = PLATFORMS[platform][0].format(**EMPTY)
    roster, column, seen = read(SAVED[way](clean))
    assert seen == read(clean)[2]
    written = roster.table.with_column(
        column.index, {roster.people[0].row: roster.table.speller()(7.25)}
    )
    assert read(written.decode())[2][0][0][-1] == (
        "7,25" if way in ("semicolons", "decimal commas") else "7.25"
    )
    assert read(written.decode())[2][0][1:] == seen[0][1:]


def test_a_worksheet_in_another_language(tmp_path):
    header = "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Änderbar,Abgabe,Bewertet,Kommentar\n"
    rows = MOODLE.format(**EMPTY).partition("\n")[2].replace("Participant ", "Teilnehmer/in")
    (tmp_path / "book.csv").write_text(header + rows)
    roster = read_roster(tmp_path / "book.csv")
    assert [(column.title, column.maximum) for column in roster.columns()] == [("Bewertung", 10)]
    assert (roster.people[0].id, roster.people[0].last_name) == ("znunez@example.org", "Núñez")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (CANVAS.encode("cp1252"), "not UTF-8"),
        (b"a,b\n1,2\n", "no header of a known platform"),
        (CANVAS.replace("slee2", "slee1").encode(), "both for `slee1`"),
        (
            CANVAS.replace('"Torn, Tia"', "Torn, Tia").replace("torn,B,,,", "torn,B,,,1").encode(),
            "more cells",
        ),
    ],
)
def test_a_bad_file_is_named_for_its_fault(tmp_path, data, words):
    (tmp_path / "book.csv").write_bytes(data)
    with pytest.raises(CourseError, match=words):
        list(read_roster(tmp_path / "book.csv").people)


def test_uploads_are_not_trusted_and_mended_work_is_kept(course):
    course.put("book.csv", CANVAS.format(**EMPTY))
    members = {
        "a_11_501_ps1.ipynb": course.work(),
        "a_11_502_timestamp.txt": b"2000-01-01",
        "a_11_503_part-1.csv": b"1",
        "b_99_504_ps1.ipynb": b"{",
    }
    assert "fits nobody" in collect(course, members, ok=False)
    folder = course.root / "submitted/znunez/ps1"
    assert {path.name for path in folder.iterdir()} == {
        "ps1.ipynb",
        "uploaded-timestamp.txt",
        "part-1.csv",
    }
    (folder / "ps1.ipynb").write_text("mended")
    collect(course, members, ok=False)
    collect(course, {"a_11_400_ps1.ipynb": b"older"})
    assert (folder / "ps1.ipynb").read_text() == "mended"
    collect(course, {"a_11_600_ps1-1.ipynb": b"newer"})
    assert (folder / "ps1.ipynb").read_text() == "newer"
    assert {p.read_text() for p in course.root.glob("attempts/znunez/ps1/*/ps1.ipynb")} == {
        "older",
        "mended",
    }

    course.put("book.csv", MOODLE.format(**EMPTY))
    assert "outside" in collect(
        course, {"A_11_assignsubmission_file/../../../planted": b"x"}, ok=False
    )
    assert not list(course.root.parent.rglob("planted"))


def test_names_in_a_zip_are_utf8_with_or_without_the_flag(course):
    course.put("book.csv", CANVAS.format(**EMPTY))
    command = ("numgrade", "collect", "ps1", "download.zip", "--gradebook", "book.csv")
    download = zipped({"a_11_501_cafXX.csv": b"1"})
    course.put("download.zip", download.replace(b"XX", "é ".encode("cp437")))
    assert "not UTF-8" in course.run(*command, ok=False)
    course.put("download.zip", download.replace(b"XX", "é".encode()))
    course.run(*command)
    assert (course.root / "submitted/znunez/ps1/café.csv").exists()


def test_the_download_of_another_assignment_is_refused(course):
    course.put("book.csv", CANVAS.format(**EMPTY))
    course.put("source/ps2/ps2.ipynb", course.work())
    collect(course, {"a_11_501_ps1.ipynb": course.work(), "a_12_502_ps2.ipynb": course.work()})
    before = snapshot(course.root / "submitted")
    assert "download of ps2" in collect(course, {"a_11_601_ps2.ipynb": course.work()}, ok=False)
    assert snapshot(course.root / "submitted") == before


def test_a_column_is_never_guessed(course):
    course.put("book.csv", CANVAS.format(**EMPTY).replace("PS 1", "Homework 1"))
    assert "“Quiz (7)”, “Homework 1 (88)”" in export(course, ok=False)
    assert "Wrote out.csv" in export(course, "--column", "homework 1")


def test_course_totals(tmp_path):
    course = Course.make(
        tmp_path, classic=True, config="c.Totals.weights = {'ps*': 50, 'project': 50}\n"
    )
    course.put("book.csv", CANVAS.format(**EMPTY))
    good, wrong = course.work(), course.work().body("return x")
    plans = {
        "znunez": (good, wrong, good),
        "eve": (wrong, good, good),
        "absent": (None, good, wrong),
        "=torn": (good, b"{", good),
    }
    for i, name in enumerate(("ps1", "ps2", "project")):
        course.put(f"source/{name}/ps1.ipynb", (tmp_path / "source/ps1/ps1.ipynb").read_bytes())
        for student in (student for student in plans if plans[student][i]):
            Course(tmp_path, name).submit(student, plans[student][i])
    course.run("nbgrader", "autograde", "*", ok=False)
    course.run("numgrade", "export", "--gradebook", "book.csv", "--output", "totals.csv")
    totals = {
        row["student"]: row["total"] for row in csv.DictReader((tmp_path / "totals.csv").open())
    }
    assert totals == {"znunez": "55.00", "eve": "60.00", "absent": "35.00", "'=torn": ""}
