import ast
import io
import json
import re
import zipfile

import jupytext
import nbformat
import pytest

from pclip import PclipError
from pclip.course import archives, building, handout, written
from pclip.course.assignment import read_course
from pclip.course.cells import Cell, read_cells
from pclip.course.library_calls import library_calls

*NAMES, PROJECT = [path.stem for path in sorted(building.SOURCES.glob("*.py"))]


def hidden_lines(name):
    """The longer lines that only a solution, a model answer or a hidden test has."""
    hidden, shown, answering = set(), set(), False
    for cell in jupytext.read(building.SOURCES / f"{name}.py").cells:
        answering = cell.source == "# BEGIN SOLUTION" if cell.cell_type == "raw" else answering
        whole = cell.source.startswith("# HIDDEN") or (answering and cell.cell_type == "markdown")
        blocks = "".join(re.findall(r"# BEGIN SOLUTION.*?# END SOLUTION", cell.source, re.DOTALL))
        for line in filter(lambda line: len(line.strip()) > 25, cell.source.splitlines()):
            secret = whole or line in blocks or line.endswith("# SOLUTION")
            (hidden if secret else shown).add(line.removesuffix("# SOLUTION").split("=", 1)[-1].strip())
    return {line for line in hidden if len(line) > 15 and not any(line in each for each in shown)}


def cells_of(built, folder, name):
    return read_cells((built / folder / f"{name}.ipynb").read_bytes())


@pytest.mark.parametrize("name", [*NAMES, PROJECT])
def test_the_students_copy_has_no_answer(built, course, name):
    nbformat.validate(student := nbformat.read(built / "student" / f"{name}.ipynb", 4))
    trees = [ast.parse(cell.source) for cell in student.cells if cell.cell_type == "code"]  # no piece is left behind
    texts = [node.value for node in ast.walk(trees[0]) if isinstance(node, ast.Constant)]  # the public tests
    text = "\n".join([*(cell.source for cell in student.cells), *map(str, texts)])
    assert len(secrets := hidden_lines(name)) > 10
    assert [line for line in secrets if line in text] == []
    assert "hidden=True" not in text
    assert all(part in text for part in ("**Goals.**", "**Prerequisites.**", "seed = 7"))
    assert not any(written.answers(cells_of(built, "student", name), course[name]).values())


@pytest.mark.parametrize("name", [*NAMES, PROJECT])
def test_the_points_add_up_and_each_rubric_gives_partial_credit(built, course, name):
    assignment = course[name]
    code = sum(check.points for check in assignment.checks)
    assert (code, sum(each["points"] for each in assignment.written.values())) == ((14, 6) if code else (0, 20))
    for question in assignment.written.values():
        credits = [float(each) for each in re.findall(r"\[([\d.]+)\]", question["rubric"])]
        assert sum(credits[::2]) == 2 * sum(credits[1::2]) == question["points"]
    for cells in written.answers(cells_of(built, "solutions", name), assignment).values():
        assert any(not cell.is_code for cell in cells)


@pytest.mark.parametrize("name", NAMES)
def test_each_assignment_needs_thought_and_each_test_has_a_hint(course, name):
    assignment = course[name]
    for part in "Mend an analysis", "Plot it, and read it", "An experiment of your own":
        assert any(part in line for line in assignment.handout)
    assert all(check.function.__doc__ for check in assignment.checks)
    assert {check.question for check in assignment.checks if not check.points} == set(assignment.tests)


def test_the_library_that_is_handed_out_has_no_solution(built):
    with zipfile.ZipFile(built / "student" / archives.LIBRARY) as archive:
        assert "pclip/pyproject.toml" in archive.namelist()
        assert not [name for name in archive.namelist() if b"# END SOLUTION" in archive.read(name)]


def test_an_autograder_brings_its_own_embeddings_and_no_others(built):
    with zipfile.ZipFile(built / "autograders" / "5-text-score.zip") as archive:
        assert {"setup.sh", "run_autograder"} <= set(archive.namelist())
        names = zipfile.ZipFile(io.BytesIO(archive.read(archives.LIBRARY))).namelist()
    assert [name for name in names if name.endswith(".npz")] == [
        "pclip/data/embeddings/cub/test_ViT-B-32_clip_none.npz"
    ]


@pytest.mark.parametrize(
    ("repository", "beside", "wanted"),
    [
        ("some-one/pclip", False, "pclip[course] @ git+https://github.com/some-one/pclip@"),
        ("some-one/pclip", True, "./pclip-course.zip[course]"),
        (None, False, "upload it"),
    ],
)
def test_where_pclip_is_missing_the_first_cell_installs_it(monkeypatch, tmp_path, repository, beside, wanted):
    class Colab:
        def run_line_magic(self, _, line):
            raise SystemExit(line)

    monkeypatch.setattr(handout.origin, "repository", lambda: repository)
    first = handout.make(building.SOURCES / f"{NAMES[0]}.py", 7).student.cells[1].source
    monkeypatch.chdir(tmp_path)
    (tmp_path / (archives.LIBRARY if beside else "other")).touch()
    with pytest.raises(SystemExit, match=re.escape(wanted)), monkeypatch.context() as patch:
        patch.setattr("importlib.util.find_spec", lambda _: None)
        exec(first, {"get_ipython": Colab})


def test_public_tests_need_no_file_and_give_hints(built, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    exec(cells_of(built, "student", NAMES[0])[1].source, names := {})
    names["grader"].check("q1")
    assert "`class_probabilities` has no value" in capsys.readouterr().out
    names["class_probabilities"] = lambda images, prompts, scale: (images @ prompts.T).softmax(1)
    names["grader"].check("q1")
    passed, failed = capsys.readouterr().out.splitlines()
    assert passed.startswith("Passed")
    assert failed.endswith("Where does the scale come in?")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_is_known_by_its_cells_alone(built, course, name):
    cells = cells_of(built, "solutions", name)
    untagged = [Cell(cell.is_code, re.sub(r"# Assignment \S+, seed 7", "", cell.source)) for cell in cells]
    for some in cells, cells[2:], untagged:
        assert [each for each in course if course[each].is_for(some)] == [name]
    assert library_calls(cells, course[name]) == []


@pytest.mark.parametrize(
    ("code", "flags"),
    [
        ("from pclip.stats import paired_gain", ["paired_gain"]),
        ("from pclip.stats.shares import paired_gain as mine", ["paired_gain"]),
        ("%%time\nimport pclip.stats as s\n!ls\ndef paired_gain(a, b): return s.paired_gain(a, b)", ["paired_gain"]),
        ("f = getattr(pclip.inference, 'log_class_given_context')", ["log_class_given_context"]),
        ("from pclip.stats import *", ["import *"]),
        ("def paired_gain(a, b): ...\npaired_gain(1, 2)  # unlike stats.paired_gain", []),
        ("def broken(:", []),
    ],
)
def test_the_librarys_own_version_is_flagged(course, code, flags):
    assert library_calls([Cell(True, code)], course["1-conditioning"]) == flags


def test_a_folder_that_someone_may_have_worked_in_is_left_alone(built):
    with pytest.raises(PclipError, match="not empty"):
        building.build(built)


def test_a_course_from_another_release_is_refused(tmp_path):
    (tmp_path / "autograders").mkdir()
    (tmp_path / "autograders" / "old.zip").write_bytes(archives.zipped({"otter_config.json": b"{}"}))
    with pytest.raises(PclipError, match="another release"):
        read_course(tmp_path)


@pytest.mark.slow
def test_a_solution_is_executed_with_the_cohorts_numbers_and_must_earn_full_marks():
    made = handout.make(building.SOURCES / "4-worst-group.py", 2027)
    building.execute_solution(made)
    nbformat.validate(made.solution)
    outputs = json.dumps([cell.get("outputs") for cell in made.solution.cells])
    assert str(made.assignment.given["stems"]) in outputs
    assert "The gains span" in outputs
    assert "image/png" in outputs
    for cell in made.solution.cells:
        cell.source = cell.source.replace("2 * birds + places", "birds + places")
    with pytest.raises(PclipError, match=r"fails with this seed\. q5"):
        building.execute_solution(made)
