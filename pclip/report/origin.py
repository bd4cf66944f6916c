"""Where a build came from: its repository, commit, libraries and hardware."""

import json
import os
import platform
import re
import shutil
import subprocess
from importlib.metadata import distribution, version
from pathlib import Path

from pclip.errors import PclipError
from pclip.paths import PROJECT

LIBRARIES = ("pclip", "torch", "torchvision", "open_clip_torch", "numpy", "scipy", "pandas", "pillow", "jupyter-book")
GITHUB = re.compile(r"(?:.*[/@]|^)github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$")


def _git(*arguments: str) -> str:
    """Only the project's own checkout counts, and not some repository that an environment lies in."""
    if not ((PROJECT / ".git").exists() and shutil.which("git")):
        return ""
    return subprocess.run(["git", "-C", PROJECT, *arguments], capture_output=True, text=True).stdout.strip()


def _installed_from() -> dict:
    return json.loads(distribution("pclip").read_text("direct_url.json") or "{}")


def commit() -> str:
    """Of the checkout, or of the git URL that pip installed. A wheel has none."""
    return _git("rev-parse", "HEAD") or _installed_from().get("vcs_info", {}).get("commit_id", "")


def repository() -> str | None:
    """`owner/name` on GitHub, if it is known. Nothing else of an address is kept, so a token in it cannot leak."""
    if setting := os.environ.get("PCLIP_REPOSITORY"):
        if found := GITHUB.match(setting) or GITHUB.match(f"github.com/{setting}"):
            return found[1]
        raise PclipError("PCLIP_REPOSITORY must name a repository on GitHub, as owner/name.")
    found = GITHUB.match(_git("remote", "get-url", "origin") or _installed_from().get("url", ""))
    return found[1] if found else None


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    return found[1] if found else platform.processor() or platform.machine()


def facts() -> dict[str, str]:
    """What someone would need to repeat a run."""
    changed = ", with uncommitted changes" if _git("status", "--porcelain") else ""
    return {
        "Commit": f"{commit()[:12]}{changed}" if commit() else "unknown",
        "Machine": f"{platform.system()} on {processor()}, {os.cpu_count()} cores",
        "Versions": ", ".join([f"Python {platform.python_version()}", *(f"{n} {version(n)}" for n in LIBRARIES)]),
    }
