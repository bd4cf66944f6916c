"""What `make book` asks pip for, with stand-ins for Python and the machine's programs."""

import os
import shutil
import subprocess

import pytest

from pclip import paths

PYTHON = """#!/bin/sh
case "$*" in
  "-m venv"*) mkdir -p .venv/bin; cp "$0" .venv/bin/python; cp "$0" .venv/bin/pclip ;;
  *"config list") echo "$PIP_LISTING" ;;
  "-m pip install"*) echo "$*" >> asked ;;
esac
"""


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("system", "gpu", "listing", "cpu_build"),
    [
        ("Linux", False, "global.timeout='60'", True),
        ("Linux", True, "", False),
        ("Linux", False, "global.index-url='https://example.org'", False),
        ("Linux", False, ":env:.extra-index-url='https://example.org'", False),
        ("Darwin", False, "", False),
    ],
)
def test_the_book_installs_only_what_it_needs(tmp_path, system, gpu, listing, cpu_build):
    programs = {"python3": PYTHON, "uname": f"#!/bin/sh\necho {system}"}
    programs["nvidia-smi"] = f"#!/bin/sh\nexit {int(not gpu)}"
    for name, text in programs.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    (tmp_path / "pyproject.toml").touch()
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PIP_LISTING": listing}
    for _ in range(2):
        subprocess.run(["make", "-f", paths.PROJECT / "Makefile", "book"], cwd=tmp_path, env=environment, check=True)
    *first, last = (tmp_path / "asked").read_text().splitlines()
    assert last == "-m pip install --editable .[book]"
    assert [line.endswith("/whl/cpu") for line in first] == [True] * cpu_build
