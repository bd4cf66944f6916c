"""An autograder's archive, as Gradescope runs it, in a new environment that is made from its own files alone."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path
from tempfile import mkdtemp

import nbformat
import pytest

from pclip.course.archives import LIBRARY

pytestmark = pytest.mark.slow

NAME = "4-worst-group"
FIT = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11, 1))"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a command in a folder that any account can enter, with none of our own Python's settings."""
    if not shutil.which("/usr/bin/python3") or subprocess.run(["/usr/bin/python3", "-c", FIT]).returncode:
        pytest.skip("setup.sh would install system packages, as /usr/bin/python3 is too old or has no venv")
    (folder := Path(mkdtemp(prefix="pclip-"))).chmod(0o755)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PCLIP"))}
    environment |= {"PATH": f"{folder}/environment/bin:{os.defpath}", "PCLIP_CACHE": f"{folder}/cache"}

    def command(*arguments, **variables):
        settings = environment | {"PIP_COMPILE": "0"} | variables
        done = subprocess.run(arguments, cwd=folder, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    command.root = folder
    yield command
    shutil.move(folder, tmp_path_factory.mktemp("autograder"))  # for pytest to delete later, which can take minutes


@pytest.fixture(scope="module")
def root(run, built):
    with zipfile.ZipFile(built / "autograders" / f"{NAME}.zip") as archive:
        archive.extractall(run.root / "source")
    run("bash", "source/setup.sh")
    shutil.copy(run.root / "source" / "run_autograder", run.root)
    return run.root


def test_it_installs_itself_and_grades(run, root, built):
    notebook = nbformat.read(built / "solutions" / f"{NAME}.ipynb", 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("2 * birds + places", "birds + places")
    notebook.cells.append(nbformat.v4.new_code_cell(f"open({str(root / 'source' / 'assignment.json')!r})"))
    (root / "submission").mkdir()
    nbformat.write(notebook, root / "submission" / "mine.ipynb")
    (root / "submission" / "notes.txt").touch()
    run("bash", "run_autograder")
    results = json.loads((root / "results" / "results.json").read_bytes())
    assert results["score"] == 12
    assert ("PermissionError" in results["output"]) == (os.geteuid() == 0)
    (failed,) = [test for test in results["tests"] if test["max_score"] and test["status"] == "failed"]
    assert failed["visibility"] == "after_published"
    assert "merges landbirds on water" in failed["output"]


def test_a_renamed_notebook_installs_pclip_in_a_real_kernel_and_passes_its_public_tests(run, root, built):
    run("python", "-m", "pip", "uninstall", "--yes", "pclip")
    shutil.copy(built / "student" / LIBRARY, root)
    shutil.copy(built / "solutions" / f"{NAME}.ipynb", path := root / "Copy of mine.ipynb")
    run("jupyter", "execute", "--inplace", path, HF_HUB_CACHE=str(root / "models"))
    text = "".join(each.get("text", "") for cell in nbformat.read(path, 4).cells for each in cell.get("outputs", []))
    assert text.count("Passed: ") == 8
    assert "Not yet" not in text
