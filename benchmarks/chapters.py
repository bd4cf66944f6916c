"""The time and peak memory of the book's build, with an empty cache and then again. Weights are already downloaded.

    python benchmarks/chapters.py [CHAPTER...]    about 15 minutes on two cores; Linux only

The build prints each chapter's time. Memory is the most that any one kernel held, mapped files included.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def build(scratch):
    command = [Path(sys.executable).with_name("pclip"), "book", *sys.argv[1:], "--out", scratch / "site"]
    start, peaks = time.perf_counter(), {}
    process = subprocess.Popen(command, env=os.environ | {"PCLIP_CACHE": str(scratch / "cache")})
    while process.poll() is None:
        with suppress(psutil.Error, OSError, IndexError):
            for child in psutil.Process(process.pid).children():
                status = Path(f"/proc/{child.pid}/status").read_text()
                peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9
                peaks[child.pid] = max(peak, peaks.get(child.pid, 0))
        time.sleep(0.5)
    assert process.returncode == 0
    return f"{time.perf_counter() - start:.0f} s, {', '.join(f'{peak:.2f}' for peak in peaks.values())} GB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in "Empty cache", "Again":
            print(f"{name}: {build(Path(folder))}", flush=True)
