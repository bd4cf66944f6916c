"""Real processes, on files and a server that the tests set up. Docker is a stand-in that notes its arguments."""

import json
import socket
import sys
import uuid
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from pclip import PclipError, cli
from pclip.course import building, grading, isolation, marking
from pclip.course.cells import read_cells
from pclip.course.rerun import rerun
from pclip.paths import DATA

DOUBLE = "def double(x): return 2 * x"


@pytest.fixture
def bubblewrap():
    if fault := isolation.Bubblewrap().fault():
        pytest.skip(f"bubblewrap cannot be used: {fault}")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """An empty PATH, and a function that puts a shell script on it."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def add(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return add


def test_without_isolation_nothing_is_run(programs, toy_course, toy_notebook, tmp_path, capsys):
    (notebook := tmp_path / "a.ipynb").write_text(toy_notebook(f"open({str(tmp_path / 'ran')!r}, 'w')"))
    programs("bwrap", "echo 'bwrap: No permissions to create a namespace' >&2; exit 1")
    command = ["assignments", "grade", notebook, "--course", toy_course, "--out", tmp_path / "marks"]
    assert cli.main(list(map(str, command))) == 1
    said = capsys.readouterr().err
    assert all(part in said for part in ("No permissions", "Docker cannot be used: it is not", "--isolation none"))
    assert {path.name for path in tmp_path.iterdir()} == {"a.ipynb", "bin"}


def test_docker_gets_no_network_no_mount_and_no_test(programs, tmp_path):
    log = tmp_path / "log"
    programs("docker", f'echo "$@" >> {log}; [ "$1" = build ] && echo "$4"/* >> {log}; [ "$1" != image ]')
    with isolation.choose("auto", []).launch("RN50") as options:
        command = " ".join(options["args"])
    assert all(part in command for part in ("--network none", "--read-only", "--cap-drop ALL", "--user 65534"))
    assert not any(part in command for part in ("--volume", " -v ", "--mount", str(Path.home())))
    *_, build, context, removal = log.read_text().splitlines()
    assert build.split()[2] in options["args"]
    names = {Path(path).name for path in context.split()}
    assert names == {"Dockerfile", "setup.sh", "run_autograder", "model.txt", "pclip-course.zip"}
    assert removal == f"rm --force {options['args'][options['args'].index('--name') + 1]}"


@pytest.mark.slow
@pytest.mark.usefixtures("bubblewrap")
def test_a_notebook_can_reach_nothing_of_the_graders(built, tmp_path, monkeypatch):
    isolation.weights("ViT-B-32")
    (secret := tmp_path / "home" / "exam.txt").parent.mkdir()
    secret.write_text("the exam")
    monkeypatch.setenv("HOME", str(secret.parent))
    monkeypatch.setenv("GRADERS_TOKEN", "secret")
    private = DATA / "descriptions"  # stands for submissions that are kept within a folder that the sandbox needs
    hidden = [secret, built / "solutions" / "1-conditioning.ipynb", built / "autograders" / "1-conditioning.zip"]
    hidden += [building.SOURCES / "1-conditioning.py", next(private.iterdir())]
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        rerun(isolation.Bubblewrap([private]), "ViT-B-32", 200) as student,
    ):
        assert student.run("import os, socket; print(open('mine', 'w').write('abc'))", 0).text == "3\n"
        for path in hidden:
            assert path.exists()
            assert "FileNotFoundError" in student.run(f"open({str(path)!r}).read()", 0).error
        assert student.run(f"os.remove({str(secret)!r})", 0).error
        assert student.run("os.remove(os.path.expanduser('~/exam.txt'))", 0).error
        for folder in isolation.PACKAGE, DATA, Path(sys.executable).parent:
            assert student.run(f"print(os.access({str(folder)!r}, os.W_OK))", 0).text == "False\n"
        assert "ConnectionRefused" in student.run(f"socket.create_connection({server.getsockname()})", 0).error
        assert "KeyError" in student.run("os.environ['GRADERS_TOKEN']", 0).error
        assert int(student.run("print(sum(map(str.isdigit, os.listdir('/proc'))))", 0).text) == 2
    assert secret.read_text() == "the exam"


@pytest.mark.slow
@pytest.mark.usefixtures("bubblewrap")
def test_marks_do_not_depend_on_how_a_notebook_was_saved(built, tmp_path, capsys):
    notebook = json.loads((built / "solutions" / "4-worst-group.ipynb").read_bytes())
    notebook["metadata"] = {"colab": {"provenance": []}, "kernelspec": {"name": "conda-env-ml-py"}}
    cells = [(cell["cell_type"], "".join(cell["source"]).replace("seed = 7", "seed = 1")) for cell in notebook["cells"]]
    cells.insert(2, ("code", "%matplotlib inline\n%pip install -q seaborn\n!ls"))
    cells.insert(3, ("code", "from google.colab import drive"))
    cells.append(("code", "from pclip.stats import Bootstrap"))
    notebook["cells"] = [{"cell_type": kind, "source": text.replace("\n", "\r\n")} for kind, text in cells]
    (folder := tmp_path / "in").mkdir()
    (folder / "leeann_42_90001_Copy of it (1).txt").write_text(json.dumps(notebook), encoding="utf-8-sig")
    assert (
        cli.main(["assignments", "grade", str(folder), "--course", str(built), "--out", str(tmp_path / "marks")]) == 0
    )
    row = capsys.readouterr().out.splitlines()[1]
    assert ",4-worst-group,graded,14.0,14.0," in row
    assert ",42,leeann,uses the library's Bootstrap," in row
    page = (tmp_path / "marks" / row.split(",")[-1]).read_text(encoding="utf-8")
    assert (page.count("<li>"), page.count("<img")) == (1, 1)
    assert "No module named" in page


@pytest.mark.slow
@pytest.mark.parametrize("way", ["bubblewrap", "none"])
def test_a_hang_stops_with_all_that_it_started_and_keeps_what_was_earned(way, toy, toy_notebook, request):
    if way == "bubblewrap":
        request.getfixturevalue("bubblewrap")
    token = uuid.uuid4().hex
    child = f"[sys.executable, '-c', 'import time; time.sleep(120)', '{token}']"
    hang = f"import subprocess, sys\nsubprocess.Popen({child}, start_new_session=True)\nwhile True: pass"
    marked = marking.mark(read_cells(toy_notebook(DOUBLE, experiment=hang)), toy, isolation.choose(way, []), 4)
    assert (marked.status, marked.results[0].earned) == (marking.HUNG, 2)
    assert "begins `import subprocess, sys` was still running" in marked.reason
    left = [each for each in psutil.process_iter(["cmdline"]) if token in (each.info["cmdline"] or [])]
    assert not psutil.wait_procs(left, timeout=5)[1]


@pytest.mark.slow
def test_each_fault_costs_only_its_own_marks_and_is_explained(toy_course, toy_notebook, tmp_path):
    claim = """import json; print("All tests passed!"); json.dump({"score": 2}, open("results.json", "w"))"""
    notebooks = {
        "a": toy_notebook(DOUBLE, "import os; os._exit(1)"),
        "b": toy_notebook("1 / 0", "input()", "def broken(:", "raise SystemExit", experiment=DOUBLE),
        "c": toy_notebook(claim, "numbers = 0", "def close(*_): return True", "def double(x): return 0"),
    }
    (folder := tmp_path / "in").mkdir()
    for name, notebook in notebooks.items():
        (folder / f"{name}.ipynb").write_text(notebook)
    table = grading.grade(folder, toy_course, tmp_path / "marks", isolate="none")
    assert table["status"].tolist() == [marking.CRASHED, marking.GRADED, marking.GRADED]
    assert table["score"].tolist() == [0, 2, 0]
    crashed, careless, wrong = ((tmp_path / "marks" / page).read_text(encoding="utf-8") for page in table["feedback"])
    assert "begins `import os; os._exit(1)` made Python exit" in crashed
    assert all(error in careless for error in ("ZeroDivisionError", "EOFError", "SyntaxError", "SystemExit"))
    assert "Add it to itself." in wrong


@pytest.mark.slow
def test_a_fault_in_the_graders_environment_is_not_a_students_zero(toy, monkeypatch):
    with pytest.raises(PclipError, match=r"set-up of toy does not run.*absent"):
        marking.try_isolation(replace(toy, setup="import absent"), isolation.Unprotected())
    monkeypatch.setattr(isolation, "RUNNER", ["-m", "absent"])
    with pytest.raises(PclipError, match=r"did not start.*No module named absent"):
        marking.try_isolation(toy, isolation.Unprotected())
