"""`make prompts`: run the chapters with their own parameters, and bundle the prompts that they ask for."""

import io
import runpy
import sys
from contextlib import redirect_stdout

import matplotlib
from IPython.display import display

from pclip.paths import PROJECT
from pclip.report import chapters
from pclip.study.bundled_model import bundling


def main() -> None:
    matplotlib.use("Agg")
    with bundling(), redirect_stdout(io.StringIO()):
        for name in chapters.names():
            print(name, file=sys.stderr)
            runpy.run_path(str(PROJECT / "notebooks" / f"{name}.py"), {"display": display})


if __name__ == "__main__":
    main()
