"""The ways of starting the process that runs a student's code: in bubblewrap, in Docker, or unprotected."""

import hashlib
import os
import shutil
import site
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import open_clip
from huggingface_hub.constants import HF_HUB_CACHE

import pclip
from pclip.course.archives import environment_files
from pclip.encode import hub
from pclip.errors import PclipError
from pclip.paths import DATA, PROJECT

PACKAGE = Path(pclip.__file__).resolve().parent
RUNNER = ["-m", "pclip.course.runner"]
SCRATCH = 1 << 30  # bytes that a notebook may write
NOBODY = 65534
PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "pyvenv.cfg")  # of the system, and of an environment
NAMESPACES = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--die-with-parent"]
SETTINGS = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PIP_NO_INDEX": "1",  # so that a student's `%pip install` fails at once
    "CUDA_VISIBLE_DEVICES": "",
    "PYTHONUTF8": "1",
}


class Isolation(Protocol):
    def launch(self, model: str) -> AbstractContextManager[dict[str, Any]]:
        """The options for `subprocess.Popen`. When the block ends, whatever the process wrote is removed."""


def weights(model: str) -> Path:
    """A model's checkpoint, which is downloaded if need be."""
    return Path(hub.weights(open_clip.get_pretrained_cfg(model, "openai")))


def _bare_environment(home: str) -> dict[str, str]:
    """None of the instructor's variables, which may hold tokens."""
    threads = {name: os.environ[name] for name in ["OMP_NUM_THREADS"] if name in os.environ}
    return SETTINGS | threads | {"HOME": home, "TMPDIR": home, "USER": "student", "HF_HUB_OFFLINE": "1"}


def _this_python() -> dict[str, str]:
    """What finds this very pclip, its packages and its models from another home folder."""
    own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join([str(PACKAGE.parent), *own]),
        "HF_HUB_CACHE": HF_HUB_CACHE,
    }


def _fault(command: Sequence[str]) -> str:
    """Why a program does not work here, or nothing if it does."""
    if not shutil.which(command[0]):
        return "it is not installed"
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    except subprocess.TimeoutExpired:
        return "it does not answer"
    return (done.stderr.strip() or "it failed").splitlines()[0].rstrip(".") if done.returncode else ""


@cache
def _bounds_size(bwrap: str) -> bool:
    """Older releases have no such option, and leave the kernel's own bound of half the memory."""
    return bool(shutil.which(bwrap)) and b"--size" in subprocess.run([bwrap, "--help"], capture_output=True).stdout


@dataclass(frozen=True)
class Bubblewrap:
    """A file system that holds only Python, pclip and one model, all read-only, and namespaces of its own.

    Attributes:
        private: paths to hide even if they lie within those.
    """

    private: Sequence[Path] = ()

    def fault(self) -> str:
        return _fault([*self._command([]), sys.executable, "-c", ""])

    @contextmanager
    def launch(self, model: str) -> Iterator[dict[str, Any]]:
        checkpoint = weights(model)  # a link in snapshots/REVISION, within the model's own folder
        command = [*self._command([checkpoint.parents[2], checkpoint.resolve()]), sys.executable, *RUNNER]
        yield {"args": command, "env": _bare_environment("/scratch") | _this_python()}

    def _command(self, more: list[Path]) -> list[str]:
        prefixes = dict.fromkeys(["/", "/usr", sys.base_prefix, sys.prefix])
        shown = [Path(prefix, name) for prefix in prefixes for name in PROGRAMS]
        shown += [Path("/etc/ld.so.cache"), Path("/etc/alternatives"), Path("/sys/devices/system/cpu")]
        shown += [*map(Path, [*site.getsitepackages(), site.getusersitepackages()]), PACKAGE, DATA, *more]
        if (link := Path(sys.executable)).is_symlink():  # it may lead through a folder that is itself a link
            shown += [link.parent / link.readlink().parent.parent / name for name in PROGRAMS]
        present = [path for path in dict.fromkeys(Path(os.path.normpath(path)) for path in shown) if path.exists()]
        tops = [path for path in present if not any(other in path.parents for other in present)]
        command = [shutil.which("bwrap") or "bwrap", *NAMESPACES, "--proc", "/proc", "--dev", "/dev"]
        for folder in "/scratch", "/tmp", "/dev/shm":
            command += [*(["--size", str(SCRATCH)] if _bounds_size(command[0]) else []), "--tmpfs", folder]
        for top in tops:
            command += ["--ro-bind", str(top), str(top)]
            for path in map(Path.resolve, [Path.home(), PROJECT / "notebooks", *self.private]):
                if top.resolve() in path.parents and path.exists():
                    place = str(top / path.relative_to(top.resolve()))
                    hidden = ["--tmpfs", place, "--remount-ro"] if path.is_dir() else ["--ro-bind", os.devnull]
                    command += [*hidden, place]
        return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/scratch"]


class Docker:
    """An image with the autograders' environment, and without their tests. It is built when it is first needed."""

    def __init__(self) -> None:
        self._images: dict[str, str] = {}

    def fault(self) -> str:
        return _fault(["docker", "version", "--format", "{{.Server.Version}}"])

    @contextmanager
    def launch(self, model: str) -> Iterator[dict[str, Any]]:
        name = f"pclip-{uuid.uuid4().hex}"
        command = ["docker", "run", "--interactive", "--rm", "--name", name, "--network", "none", "--read-only"]
        command += ["--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--user", f"{NOBODY}:{NOBODY}"]
        command += ["--pids-limit", "512", "--log-driver", "none", "--workdir", "/tmp"]
        command += ["--tmpfs", f"/tmp:size={SCRATCH},mode=1777"]
        for setting in _bare_environment("/tmp").items():
            command += ["--env", "=".join(setting)]
        command += [self._image(model), "/autograder/environment/bin/python", *RUNNER]
        try:
            yield {"args": command}
        finally:  # a container outlives the client that started it
            subprocess.run(["docker", "rm", "--force", name], capture_output=True)

    def _image(self, model: str) -> str:
        if model not in self._images:
            files = environment_files(model)
            image = f"pclip-course:{hashlib.sha256(b''.join(files.values())).hexdigest()[:16]}"
            if _fault(["docker", "image", "inspect", image]):
                print(f"Building the image {image}, which downloads several gigabytes.", file=sys.stderr)
                with TemporaryDirectory(prefix="pclip-") as folder:
                    for name, content in files.items():
                        Path(folder, name).write_bytes(content)
                    if subprocess.run(["docker", "build", "--tag", image, folder], stdout=2).returncode:
                        raise PclipError("Docker could not build the image. Its own message is above.")
            self._images[model] = image
        return self._images[model]


@dataclass(frozen=True)
class Unprotected:
    """In a scratch folder, with the grader's own permissions, or as `nobody` where the grader is root."""

    as_nobody: bool = False

    @contextmanager
    def launch(self, model: str) -> Iterator[dict[str, Any]]:
        with TemporaryDirectory(prefix="pclip-", ignore_cleanup_errors=True) as scratch:
            options: dict[str, Any] = {"args": [sys.executable, *RUNNER], "cwd": scratch}
            if self.as_nobody:
                os.chown(scratch, NOBODY, NOBODY)
                environment = _bare_environment(scratch) | _this_python()
                yield options | {"env": environment, "user": NOBODY, "group": NOBODY, "extra_groups": []}
            else:
                yield options | {"env": os.environ | SETTINGS | {"PYTHONPATH": _this_python()["PYTHONPATH"]}}


def choose(name: str, private: Sequence[Path]) -> Isolation:
    """The one that is named, or for `auto` the first that works. Only `none` runs anything unprotected."""
    if name == "none":
        return Unprotected()
    ways: dict[str, Bubblewrap | Docker] = {"bubblewrap": Bubblewrap(private), "docker": Docker()}
    faults = []
    for way in ways if name == "auto" else [name]:
        if not (fault := ways[way].fault()):
            return ways[way]
        faults.append(f"{way.capitalize()} cannot be used: {fault}.")
    raise PclipError(
        f"Grading runs students' code, so it must be isolated. {' '.join(faults)} Install bubblewrap on Linux, or "
        "Docker. On a machine that holds nothing of value, you can give --isolation none."
    )
