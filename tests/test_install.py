"""From a wheel and from a git URL, in a new environment away from the checkout. It downloads the dependencies.

Colab and Binder cannot be reached, so their parts are played by a kernel that holds an old NumPy, and by Notebook.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import tomllib
import zipfile
from contextlib import suppress
from urllib.parse import unquote

import nbformat
import pytest

from pclip import paths
from pclip.report import chapters, notebooks

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("install")


@pytest.fixture(scope="module")
def run(folder):
    """Runs a program of an environment that has the wheel, and the oldest NumPy that it allows."""

    def run(program, *arguments, status=0, **variables):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
        command = [folder / "env" / "bin" / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    needs = tomllib.loads((paths.PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    (run.numpy,) = [each.replace(">=", "==") + ".*" for each in needs if each.startswith("numpy")]
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    run("pip", "wheel", "--no-deps", paths.PROJECT)
    (run.wheel,) = folder.glob("*.whl")
    run("pip", "install", "--no-compile", run.wheel, run.numpy)
    yield run
    shutil.rmtree(folder / "env")


def test_the_wheel_holds_no_solution_and_its_commands_work(run, photos):
    with zipfile.ZipFile(run.wheel) as archive:
        assert not [name for name in archive.namelist() if "assignments" in name or "_build" in name]
        assert not [name for name in archive.namelist() if b"# END SOLUTION" in archive.read(name)]
    assert " cat " in run("pclip", "classify", photos[0], "--classes", "cat,dog", "--report", "sheet.html")
    assert "worst_group" in run("pclip", "evaluate", "waterbirds", "--images", 200)
    assert "nearest" in run("pclip", "audit", "--classes", "cat,dog")
    assert "book extra" in run("pclip", "book", status=1)


@pytest.mark.skipif(not (paths.PROJECT / ".git").exists(), reason="needs a clone")
def test_a_downloaded_chapter_installs_pclip_under_a_kernel_that_holds_an_old_numpy(run, folder):
    run("pip", "uninstall", "--yes", "pclip")
    run("pip", "install", "--no-compile", "ipykernel", "papermill", run.numpy)
    commit = subprocess.check_output(["git", "-C", paths.PROJECT, "rev-parse", "HEAD"], text=True).strip()
    notebook = notebooks.for_download(chapters.source("primer"), "a/b", commit)
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import numpy, PIL.Image"))
    nbformat.write(notebook, folder / "primer.ipynb")
    here = {"GIT_CONFIG_KEY_0": f"url.{paths.PROJECT.as_uri()}.insteadOf", "GIT_CONFIG_COUNT": "1"}
    here |= {"GIT_CONFIG_VALUE_0": "https://github.com/a/b", "PIP_COMPILE": "0"}
    run("papermill", "primer.ipynb", "again.ipynb", "-p", "photo", "rocket", **here)
    again = nbformat.read(folder / "again.ipynb", 4)
    assert "Falcon 9" in nbformat.writes(again)
    assert chapters.tagged(again, "solution")[-1].outputs
    assert run.numpy.removesuffix("*") in run("pip", "freeze")

    run("pclip", "book", "primer", "--out", "site")
    assert commit[:12] in (folder / "site" / "notes.html").read_text(encoding="utf-8")


def listening_port(server, runtime):
    """Jupyter writes its address down before it listens there."""
    while server.poll() is None:
        for file in runtime.glob("jpserver-*.json"):
            with suppress(ValueError, ConnectionError):
                port = json.loads(file.read_text())["port"]
                socket.create_connection(("127.0.0.1", port)).close()
                return port
        time.sleep(0.2)
    pytest.fail("Notebook stopped before it listened.")


def test_binders_link_opens_a_chapter_as_a_notebook(run, folder, browser):
    run("pip", "install", "--no-compile", "notebook>=7", "jupytext", run.numpy)
    shutil.copytree(paths.PROJECT / "notebooks", folder / "clone" / "notebooks")
    link = unquote(re.search(r'urlpath=([^"]+)', notebooks.buttons("primer", "a/b", ""))[1])
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--IdentityProvider.token=secret"]
    private = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    command = [folder / "env" / "bin" / "jupyter-notebook", *options]
    with subprocess.Popen(command, cwd=folder / "clone", env=os.environ | private, stderr=subprocess.DEVNULL) as server:
        try:
            address = f"http://127.0.0.1:{listening_port(server, folder / 'RUNTIME')}/"
            tab = browser.new_page()
            tab.goto(f"{address}{link}&token=secret")
            tab.locator(".jp-Notebook .jp-CodeCell").first.wait_for(timeout=90_000)
            assert tab.locator(".jp-FileEditor").count() == 0
        finally:
            server.terminate()
