"""Runs chapters through papermill, each in a kernel of its own."""

import os
import re
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from pclip.errors import BadFolder, BadImage, NoSuchFile, NotAtHand, PclipError
from pclip.machine import cores
from pclip.report import chapters, origin
from pclip.report.chapters import Value
from pclip.report.page import METADATA, STRICT
from pclip.report.status import Status, Stream

WIDGET = "application/vnd.jupyter.widget-view+json"
LONGEST = "tables"  # it starts first, and the others pass by it in order, so gains leaves its prompts to inference


def own_kernel(socket: Path, environment: dict[str, str], started: list[Any]) -> type[AsyncKernelManager]:
    """Starts this very Python, whatever kernels the user has installed, on sockets that only they can open."""
    private: dict[str, Any] = {} if sys.platform == "win32" else {"transport": "ipc", "ip": str(socket)}

    class OwnKernel(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **private, **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            quiet = ["--IPKernelApp.log_level=CRITICAL"]  # or it may log its own shutdown as an error
            await super().start_kernel(
                **options | {"env": environment, "extra_arguments": quiet + options.get("extra_arguments", [])}
            )
            started.append(getattr(self.provisioner, "process", None))

    return OwnKernel


def execute(
    name: str, changed: dict[str, Value], scratch: Path, kernel: type[AsyncKernelManager], errors: Stream
) -> NotebookNode:
    """Run a chapter. Its progress goes to `errors`, and not into the page."""
    notebook, path = chapters.source(name), scratch / f"{name}.ipynb"
    nbformat.write(notebook, path)
    try:
        notebook = papermill.execute_notebook(
            path, None, changed, progress_bar=False, stderr_file=errors, kernel_manager_class=kernel
        )
    except papermill.PapermillExecutionError as error:
        trace = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(error.traceback))
        ours = error.ename in {kind.__name__ for kind in (PclipError, NotAtHand, NoSuchFile, BadImage, BadFolder)}
        raise PclipError(error.evalue if ours else f"{name} failed:\n{trace}") from error
    if changed:
        chapters.write_parameters_in(notebook, changed)
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if not _is_progress(output)]
    notebook.metadata.pop("widgets", None)
    del notebook.metadata["papermill"]  # it holds scratch paths
    today = datetime.now(UTC).date().isoformat()
    notebook.metadata[METADATA] = {"parameters": changed, "date": today, "facts": origin.facts()}
    return notebook


def _is_progress(output: NotebookNode) -> bool:
    """A download's bar is a widget, for which a page would load scripts from other hosts."""
    return output.get("name") == "stderr" or WIDGET in output.get("data", {})


def execute_all(
    parameters: dict[str, dict[str, Value]], scratch: Path, abreast: bool, variables: Mapping[str, str] | None = None
) -> dict[str, NotebookNode]:
    """Run chapters with their changed parameters, one by one or two `abreast`. A failure stops them all."""
    lanes, started = 2 if abreast and cores() > 1 else 1, list[Any]()
    environment = {"THP_MEM_ALLOC_ENABLE": "1"}  # large tensors get large pages, which take fewer faults
    environment |= ({"OMP_NUM_THREADS": str(cores() // 2)} if lanes > 1 else {}) | dict(os.environ)

    def run(name: str) -> NotebookNode:
        strict = {STRICT: "1" if parameters[name].keys() <= {"recompute"} else ""}
        kernel = own_kernel(scratch / name, environment | strict | dict(variables or {}), started)
        try:
            with status.chapter(name) as errors:
                return execute(name, parameters[name], scratch, kernel, errors)
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)  # or this lane would start its next chapter
            raise

    with closing(Status()) as status, ThreadPoolExecutor(lanes) as pool:
        futures = {pool.submit(run, name): name for name in sorted(parameters, key=lambda name: name != LONGEST)}
        try:
            return {futures[future]: future.result() for future in as_completed(futures)}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            while wait([future for future in futures if not future.cancelled()], timeout=0.1).not_done:
                for process in filter(None, started):
                    process.kill()
