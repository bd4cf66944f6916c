import json

import pytest

from pclip.course import archives, building
from pclip.course.assignment import AUTOGRADERS, FILE, Assignment, read_course

TOY_TESTS = '''
from otter.test_files import test_case
name, points = "q1", 2

@test_case(hidden=True)
def test_it_doubles(double, numbers, close):
    """Add it to itself."""
    assert close(double(numbers), 2 * numbers)
'''


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    building.build(folder := tmp_path_factory.mktemp("course"), seed=7, execute=False)
    return folder


@pytest.fixture(scope="session")
def course(built):
    return {assignment.name: assignment for assignment in read_course(built)}


@pytest.fixture(scope="session")
def toy():
    """An assignment that loads no model, for tests of plumbing."""
    written = {"q2": {"heading": "2. Why? (3 points)", "points": 3, "rubric": "[3] Says why. [1.5] Nearly."}}
    setup = "import numpy as np\nnumbers = np.arange(3.0)"
    return Assignment("toy", 7, "A toy", "ViT-B-32", setup, {"q1": TOY_TESTS}, written, ["Answer here."], [])


@pytest.fixture(scope="session")
def toy_course(toy, tmp_path_factory):
    (folder := tmp_path_factory.mktemp("toy") / AUTOGRADERS).mkdir()
    (folder / "toy.zip").write_bytes(archives.zipped({FILE: toy.as_json().encode()}))
    return folder.parent


@pytest.fixture(scope="session")
def toy_notebook():
    """A submission with these code cells, and perhaps one more under the written question."""

    def notebook(*code, experiment=""):
        cells = [("code", each) for each in ("seed = 7  # Assignment toy, seed 7", *code)]
        cells += [("markdown", "## 2. Why? (3 points)"), ("code", experiment)]
        return json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})

    return notebook
