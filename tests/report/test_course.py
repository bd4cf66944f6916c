import ast
import json
import re
import zipfile

import jupytext
import nbformat
import psutil
import pytest

from pclip import PclipError
from pclip.course import building, gradebook

NAMES = [path.stem for path in sorted(building.SOURCES.glob("*.py"))]
MISTAKES = {  # plausible ones, each with the question that it should cost marks on
    "1-conditioning": ("logit_scale * images @", "images @", "q2"),
    "2-inference": (".logsumexp(1).softmax(1)", ".logsumexp(2).softmax(1)", "q2"),
    "3-two-step": ("scores - log_sum_exp(scores, 1)[:, None]", "scores - log_sum_exp(scores, 2)[..., None]", "q2"),
    "4-worst-group": ("again[0] - again[1]", "again[0] - again[1, ::-1]", "q3"),
    "5-text-score": (".fill_diagonal_(-1)", ".fill_diagonal_(0)", "q1"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    building.build(folder := tmp_path_factory.mktemp("course"), seed=7)
    return folder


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


@pytest.mark.parametrize("name", NAMES)
def test_the_students_copy_has_every_part_and_no_answer(built, name):
    student, solution = (nbformat.read(built / kind / f"{name}.ipynb", 4) for kind in ("student", "solutions"))
    text = "\n".join([*(cell.source for cell in student.cells), *student.metadata.otter.tests.values()])
    assert len(secrets := hidden_lines(name)) > 10
    assert [line for line in secrets if line in text] == []
    assert "hidden=True" not in text
    assert "hidden=True" in json.dumps(solution.metadata)
    assert all(
        part in text for part in ("**Goals.**", "**Prerequisites.**", "The experiment", "| Rubric |", "seed = 7")
    )
    for cell in student.cells:
        if cell.cell_type == "code":
            ast.parse(cell.source)  # a solution that was folded over lines would leave a piece behind
    with zipfile.ZipFile(built / "autograders" / f"{name}.zip") as autograder:
        assert json.loads(autograder.read("otter_config.json"))["seed"] == 7


def test_a_folder_that_someone_may_have_worked_in_is_left_alone(built):
    with pytest.raises(PclipError, match="not empty"):
        building.build(built)


def test_strays_get_a_row_and_no_score(built, tmp_path):
    text = (built / "student" / f"{NAMES[0]}.ipynb").read_text()
    (tmp_path / "last year.ipynb").write_text(text.replace("seed 7", "seed 6"))
    (tmp_path / "essay.pdf").write_bytes(b"%PDF\xff")
    (tmp_path / ".DS_Store").touch()
    table = gradebook.grade(tmp_path, built, 60)
    assert table["status"].tolist() == [gradebook.UNREADABLE, gradebook.STRANGER]
    assert table["score"].isna().all()


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_full_marks_none_and_some(built, tmp_path, name):
    (right, wrong, question), solution = MISTAKES[name], (built / "solutions" / f"{name}.ipynb").read_text()
    assert right in solution
    (tmp_path / "a.ipynb").write_text(solution)
    (tmp_path / "b.ipynb").write_text((built / "student" / f"{name}.ipynb").read_text())
    (tmp_path / "c.ipynb").write_text(solution.replace(right, wrong))
    full, blank, mistaken = gradebook.grade(tmp_path, built, 300).to_dict("records")
    assert [row["status"] for row in (full, blank, mistaken)] == ["graded"] * 3
    assert (full["score"], full["possible"], blank["score"]) == (pytest.approx(14), pytest.approx(14), 0)
    assert mistaken[question] < full[question]
    assert mistaken["score"] > 0


@pytest.mark.slow
def test_a_crash_or_a_hang_costs_only_its_own_marks(built, tmp_path):
    (folder := tmp_path / "in").mkdir()
    hang = f"import os\nopen({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))\nwhile True: pass"
    answer = "def make_prompt(n, d): return f'a photo of a {n}, {d}.' if d else f'a photo of a {n}.'"
    for file, cells in {"a": [hang], "b": ["import os; os._exit(1)"], "c": ["1 / 0", answer]}.items():
        notebook = nbformat.read(built / "student" / "1-conditioning.ipynb", 4)
        notebook.cells[1:] = map(nbformat.v4.new_code_cell, cells)
        nbformat.write(notebook, folder / f"{file}.ipynb")
    table = gradebook.grade(folder, built, 30)
    assert table["status"].tolist() == [gradebook.HUNG, gradebook.CRASHED, gradebook.GRADED]
    assert table["score"].tolist() == [0, 0, 2]
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
