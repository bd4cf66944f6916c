"""The instructor's job, on the final project, which is not run and so needs no process."""

import csv
import io
import json
import zipfile

import pandas as pd
import pytest

from pclip import PclipError, cli
from pclip.course import archives, grading, submissions, values
from pclip.course.gradebook import merge
from pclip.course.platforms import CANVAS, MOODLE, Student, student_of
from pclip.errors import PclipWarning

PLACEHOLDER = "_Type your answer here, replacing this text._"
ANN, BOB = "leeann_LATE_0042_90001_my project-1.ipynb", "Bob Öz_77_assignsubmission_file_/Untitled3.ipynb"


@pytest.fixture
def project(built):
    def answered(text="It helps."):
        notebook = (built / "student" / "6-project.ipynb").read_text(encoding="utf-8")
        return notebook.replace(PLACEHOLDER, json.dumps(text)[1:-1]).encode()

    return answered


@pytest.fixture
def grade(built, tmp_path):
    def run(files):
        (path := tmp_path / "submissions.zip").write_bytes(archives.zipped(files))
        return grading.grade(path, built, tmp_path / "marks", isolate="none")

    return run


@pytest.fixture
def marks(grade, project, tmp_path):
    grade({ANN: project(), BOB: project("No.\n\nIt does not.")})
    return tmp_path / "marks"


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def fill(sheet, *given):
    read(sheet).assign(mark=given, comment="Say <why>.").to_csv(sheet, index=False)


@pytest.mark.parametrize(
    ("file", "student"),
    [
        (ANN, Student("0042", "leeann", CANVAS)),
        (
            "week 1/leeann_42_90001_x_55_assignsubmission_.zip/Al_1_assignsubmission_.ipynb",
            Student("42", "leeann", CANVAS),
        ),
        (BOB, Student("77", "Bob Öz", MOODLE)),
        ("Bob_77_assignsubmission_file_1_2000_a.ipynb", Student("77", "Bob", MOODLE)),
        ("s123/6-project.ipynb", Student("s123")),
        ("6-project_s123.IPYNB", Student("s123")),
        ("week 1/ann.ipynb", Student("week 1/ann")),
        ("6-project.ipynb", Student("6-project")),
    ],
)
def test_whose_file_it_is(file, student):
    assert student_of(file, "6-project") == student


def test_the_sheet_gathers_answers_by_question_beside_the_rubric(marks):
    sheet = read(marks / "written-answers.csv")
    assert sheet["question"].tolist() == ["q1", "q1", "q2", "q2", "q3", "q3"]
    assert sheet["answer"].tolist() == ["It helps.", "No. It does not."] * 3
    assert "too vague to refute" in sheet["rubric"][0]
    assert all((marks / page).is_file() for page in sheet["code and plots"])


def test_marks_reach_the_gradebook_the_feedback_and_each_platforms_table(marks, capsys):
    fill(marks / "written-answers.csv", "4", "0", "7.5", "8", "6", "")
    assert cli.main(["assignments", "merge", "--out", str(marks)]) == 0
    table = read(io.StringIO(capsys.readouterr().out))
    assert table[["student", "total"]].to_numpy().tolist() == [["77", ""], ["0042", "17.5"]]
    assert table.equals(read(marks / "gradebook.csv"))
    page = (marks / table["feedback"][1]).read_text(encoding="utf-8")
    assert "The total is 17.5 of 20" in page
    assert "Say &lt;why&gt;." in page
    canvas = (marks / "import" / "6-project-canvas.csv").read_text()
    assert canvas == "Student,ID,SIS User ID,SIS Login ID,Section,6-project\nleeann,0042,,,,17.5\n"
    assert read(marks / "import" / "6-project-moodle.csv").empty  # part of a mark is not sent
    fill(marks / "written-answers.csv", *"111111")
    merge(marks)
    (row,) = read(marks / "import" / "6-project-moodle.csv").to_dict("records")
    assert (row["Identifier"], row["Grade"]) == ("Participant 77", "3.0")


@pytest.mark.parametrize("separator", ";\t,")
def test_a_regrade_never_touches_a_sheet_however_it_was_saved(marks, grade, project, separator):
    table = read(sheet := marks / "written-answers.csv").assign(mark="1,5", mine="a note")[::-1]
    table = table.assign(**{"answer id": table["answer id"].str.upper()}).rename(columns=str.title)
    saved = table.to_csv(sep=separator, index=False, lineterminator="\r\n").replace("\r\n", f"\r\n{separator * 9}\r\n")
    sheet.write_bytes(saved := f"Marked in May\r\n{saved}".encode())

    assert grade({ANN: project(), BOB: project("No. It does not.")})["total"].tolist() == [4.5, 4.5]
    assert not (marks / "written-answers-2.csv").exists()
    (row,) = grade({"leeann_0042_90002_again.ipynb": project("I was wrong.")}).to_dict("records")
    assert pd.isna(row["total"])  # the old marks were for other words
    assert read(marks / "written-answers-2.csv")["answer"].tolist() == ["I was wrong."] * 3
    assert read(marks / "gradebook.csv")["total"].tolist() == ["4.5", ""]
    assert sheet.read_bytes() == saved


@pytest.mark.parametrize(("mark", "message"), [("good", "must be a number"), ("-1", "a number"), ("5", "worth 4")])
def test_a_slip_in_the_sheet_is_named_and_changes_nothing(marks, grade, project, mark, message):
    fill(marks / "written-answers.csv", mark, *"11111")
    before = {path: path.read_bytes() for path in marks.rglob("*.*")}
    for action in lambda: merge(marks), lambda: grade({ANN: project("New.")}):
        with pytest.raises(PclipError, match=f"line 2.*{message}"):
            action()
    assert {path: path.read_bytes() for path in marks.rglob("*.*")} == before


def test_two_markers_may_share_the_work_but_not_disagree(marks):
    (copy := marks / "Written-Answers Jo.CSV").write_bytes((marks / "written-answers.csv").read_bytes())
    fill(marks / "written-answers.csv", "1", "1", "2", "2", "", "")
    fill(copy, "", "", "2", "", "3", "3")
    (marks / "written-answers.xlsx").touch()
    with pytest.warns(PclipWarning, match="is not read"):
        assert merge(marks)["total"].tolist() == [6, 6]
    fill(copy, *"333333")
    with pytest.raises(PclipError, match="different marks"):
        merge(marks)


def test_an_edited_gradebook_is_kept(marks):
    merge(marks)
    (marks / "gradebook.csv").write_text("my own marks")
    merge(marks)
    assert [path.read_text() for path in marks.glob("gradebook-*")] == ["my own marks"]


def test_students_text_stays_text(grade, project, tmp_path):
    answer = '=1+1;@SUM(1);"=2\t=3\x00\x1b[2J\ud800 <script>alert(1)</script>\n```\n' + "long " * 40_000
    table = grade({"=cmd;+1.ipynb": project(answer), "../../<b>.ipynb": project()})
    assert table["status"].tolist() == ["graded"] * 2
    assert {path.name for path in tmp_path.iterdir()} == {"marks", "submissions.zip"}
    fill(tmp_path / "marks" / "written-answers.csv", *"111111")
    assert merge(tmp_path / "marks")["total"].tolist() == [3, 3]
    for path in tmp_path.rglob("*.csv"):
        for separator in ",;\t":
            rows = csv.reader(io.StringIO(path.read_text(encoding="utf-8")), delimiter=separator)
            assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]
    pages = "".join(path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.html"))
    assert "&lt;script&gt;" in pages
    assert "<script" not in pages
    assert "<b>" not in pages


def test_a_projects_saved_plot_is_shown_and_nothing_else_gets_in_as_one(grade, project, tmp_path):
    notebook = json.loads(project())
    cell = next(cell for cell in notebook["cells"] if cell["source"] == ["..."])
    cell |= {"source": "plot()", "outputs": [{"data": {"image/png": each}} for each in ("AAAA\n", '"onerror="x')]}
    (page,) = grade({ANN: json.dumps(notebook).encode("utf-16")})["feedback"]
    text = (tmp_path / "marks" / page).read_text(encoding="utf-8")
    assert (text.count("<img"), 'base64,AAAA"' in text) == (1, True)


def test_every_file_gets_a_row_and_a_reason(grade, project, tmp_path):
    own = archives.zipped({"a/one.ipynb": project(), "a/two.ipynb": project("Two."), "__MACOSX/a/one.ipynb": b""})
    files = {"a.pdf": b"%PDF\xff", "b.ipynb": project().replace(b"seed 7", b"seed 6"), "c.zip": b"PK", ".DS_Store": b""}
    table = grade(files | {"d.ipynb": b'{"cells": [5]}', "leeann_42_90001_all.zip": own})
    assert table["status"].tolist() == [
        grading.UNREADABLE,
        grading.STRANGER,
        *[grading.UNREADABLE] * 2,
        *["graded"] * 2,
    ]
    assert table["score"][:4].isna().all()
    assert table["flags"][4:].tolist() == ["one of 2 from this student"] * 2
    assert "Hand in the notebook itself" in (tmp_path / "marks" / table["feedback"][0]).read_text(encoding="utf-8")
    fill(tmp_path / "marks" / "written-answers.csv", *"121212")
    grade({"b.ipynb": project()})
    assert grading.STRANGER not in read(tmp_path / "marks" / "gradebook.csv")["status"].tolist()
    assert read(tmp_path / "marks" / "import" / "6-project-canvas.csv")["6-project"].tolist() == ["6.0"]


def test_sizes_are_bounded(grade, project, monkeypatch, tmp_path):
    monkeypatch.setattr(submissions, "LARGEST_FILE", 100_000)
    big = project() + b" " * 100_000
    table = grade({"a.ipynb": big, "b.zip": archives.zipped({"b.ipynb": big}), "c.ipynb": project()})
    assert table["status"].tolist() == [grading.UNREADABLE, grading.UNREADABLE, "graded"]
    monkeypatch.setattr(submissions, "LARGEST_ZIP", 100_000)
    with pytest.raises(PclipError, match="unpacks to over"):
        grade({"a.ipynb": big})
    with zipfile.ZipFile(path := tmp_path / "other.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.ipynb", b"")
    with pytest.raises(PclipError, match="unusual compression"), submissions.opened(path):
        pass


def test_a_link_is_not_followed_and_the_marks_are_not_graded(built, project, tmp_path):
    (tmp_path / "a.ipynb").write_bytes(project())
    (tmp_path / "b.ipynb").symlink_to(built / "solutions" / "6-project.ipynb")
    for _ in range(2):
        table = grading.grade(tmp_path, built, tmp_path / "marks", isolate="none")
        assert table["status"].tolist() == [grading.UNREADABLE, "graded"]


def test_bad_arguments(built, tmp_path):
    (tmp_path / "thesis.txt").touch()
    for message, arguments in {
        "holds other files": (built, built, tmp_path),
        "no folder or file": (tmp_path / "absent", built, tmp_path / "new"),
        "not a built course": (built, tmp_path, tmp_path / "new"),
        "positive number": (built, built, tmp_path / "new", 0),
    }.items():
        with pytest.raises(PclipError, match=message):
            grading.grade(*arguments, isolate="none")
    with pytest.raises(PclipError, match="no graded work"):
        merge(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_reply_cannot_hold_python_objects():
    with pytest.raises(ValueError, match="OBJECT"):
        values.loads(b'{"dtype": "O", "shape": [1], "data": "AAAAAAAAAAA="}')
