"""The zip files that a course is given: pclip for pip to install, and each assignment's autograder."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from pclip.errors import PclipError
from pclip.paths import DATA, PROJECT

LIBRARY = "pclip-course.zip"
SCRIPTS = Path(__file__).with_name("autograder")


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same bytes for the same files."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, each in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if each.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, each, zipfile.ZIP_STORED if name[-4:] in (".npz", ".zip") else zipfile.ZIP_DEFLATED)
    return content.getvalue()


def library(model: str = "*", datasets: Sequence[str] = ("*",)) -> bytes:
    """pclip's source with those embeddings. It leaves out the notebooks, where the solutions are."""
    if not (PROJECT / "pyproject.toml").exists():
        raise PclipError("This needs a clone of the project. There, run: pip install --editable '.[course]'")
    paths = [PROJECT / name for name in ("pyproject.toml", "README.md", "LICENSE")]
    paths += [path for path in (PROJECT / "pclip").rglob("*") if "__pycache__" not in path.parts]
    paths += [path for path in DATA.rglob("*") if path.suffix != ".npz"]
    paths += [path for name in datasets for path in DATA.glob(f"embeddings/{name}/*_{model}_*.npz")]
    names = {path.relative_to(PROJECT).as_posix(): path for path in sorted(paths) if path.is_file()}
    return zipped({f"pclip/{name}": path.read_bytes() for name, path in names.items() if "/." not in name})


def environment_files(model: str, datasets: Sequence[str] = ("*",)) -> dict[str, bytes]:
    """All that is needed to make an environment in which notebooks run, on Gradescope or in Docker."""
    scripts = {path.name: path.read_bytes().replace(b"\r\n", b"\n") for path in sorted(SCRIPTS.iterdir())}
    return scripts | {"model.txt": model.encode(), LIBRARY: library(model, datasets)}
