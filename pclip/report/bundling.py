"""`make prompts`: run the chapters with their own parameters, and bundle the prompts that they ask for."""

import io
import runpy
import sys
from contextlib import redirect_stdout

import matplotlib
from IPython.display import display

from pclip.paths import PROJECT
from pclip.report import chapters
from pclip.study.bundled_model import COLLECTING


def main() -> None:
    matplotlib.use("Agg")
    COLLECTING.set(models := {})
    for name in chapters.names():
        print(name, file=sys.stderr)
        with redirect_stdout(io.StringIO()):
            runpy.run_path(str(PROJECT / "notebooks" / f"{name}.py"), {"display": display})
    for model in models.values():
        model.save()


if __name__ == "__main__":
    main()
