"""From a wheel and from a git URL, in a new environment away from the checkout. It downloads the dependencies."""

import os
import subprocess
import sys
import zipfile

import nbformat
import pytest

from pclip import paths
from pclip.report import chapters

pytestmark = pytest.mark.slow


def test_installed_anywhere(tmp_path, photos):
    def run(program, *arguments, status=0):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [tmp_path / "env" / "bin" / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    run("pip", "wheel", "--no-deps", paths.PROJECT)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if "assignments" in name or "_build" in name]
        assert not [name for name in archive.namelist() if b"# END SOLUTION" in archive.read(name)]

    run("pip", "install", "--no-compile", wheel)
    assert " cat " in run("pclip", "classify", photos[0], "--classes", "cat,dog", "--report", "sheet.html")
    assert "worst_group" in run("pclip", "evaluate", "waterbirds", "--images", 200)
    assert "nearest" in run("pclip", "audit", "--classes", "cat,dog")
    assert "book extra" in run("pclip", "book", status=1)

    run("pip", "install", "--no-compile", f"{wheel}[book]")
    run("pclip", "book", "primer", "--out", "site")
    run("papermill", "site/notebooks/primer.ipynb", "again.ipynb", "-p", "photo", "rocket")
    again = nbformat.read(tmp_path / "again.ipynb", 4)
    assert "Falcon 9" in nbformat.writes(again)
    assert chapters.tagged(again, "solution")[-1].outputs

    if (paths.PROJECT / ".git").exists():
        run("pip", "uninstall", "--yes", "pclip")
        run("pip", "install", "--no-compile", f"git+{paths.PROJECT.as_uri()}")
        run("pclip", "book", "your-data", "--out", "site")
        commit = subprocess.check_output(["git", "-C", paths.PROJECT, "rev-parse", "HEAD"], text=True)
        assert commit[:12] in (tmp_path / "site" / "notes.html").read_text(encoding="utf-8")
