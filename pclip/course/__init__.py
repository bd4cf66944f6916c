"""Building and grading the assignments."""

from importlib.util import find_spec

from pclip.errors import PclipError

if not all(map(find_spec, ("IPython", "jinja2", "jupytext", "matplotlib", "otter", "psutil"))):
    raise PclipError("The assignments need the course extra. In the project's folder, run: pip install '.[course]'")
