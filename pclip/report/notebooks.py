"""A chapter's two published forms: the page with its buttons, and the notebook that a reader downloads."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from urllib.parse import quote

import nbformat
from markupsafe import Markup
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from pclip.report import chapters
from pclip.report.installing import KEEP_LOADED
from pclip.report.page import METADATA

MARKDOWN, PNG = "text/markdown", "image/png"
LINK = re.compile(r"\[([^\]]+)\]\((?:\.\./book/)?([\w-]+)\.(py|md)(#[\w-]+)?\)")  # as they work in a clone
IN_JUPYTER = "notebooks/notebooks/{}.py?factory=Jupytext+Notebook"  # without a factory, a text editor opens the file
INSTALL = """# This installs pclip where it is missing, as on Colab. What the kernel has imported keeps its version.
import sys
from importlib.util import find_spec

if not find_spec("pclip"):
    {keep_loaded}
    %pip install --quiet "pclip[book] @ git+https://github.com/{repository}@{commit}" {{kept}}"""


def for_download(notebook: NotebookNode, repository: str | None, commit: str) -> NotebookNode:
    """With a cell that installs this very commit, and links to the published site, if the repository is known."""
    owner, _, project = (repository or "").partition("/")
    address = rf"[\1](https://{owner}.github.io/{project}/\2.html\4)"
    notebook = _relinked(notebook, lambda link: link.expand(address) if repository else link[1])
    if repository:
        source = INSTALL.format(repository=repository, commit=commit or "HEAD", keep_loaded=KEEP_LOADED)
        notebook.cells.insert(1, new_code_cell(source, metadata={"tags": ["install"]}))
    return notebook


def buttons(name: str, repository: str | None, commit: str) -> Markup:
    """Colab opens only notebooks that are in a repository, so it takes the one on the published branch."""
    links = [Markup('<a href="notebooks/{}.ipynb" download>Download the notebook</a>').format(name)]
    if repository:
        source = quote(IN_JUPYTER.format(name), safe="")
        hosts = {
            "Colab": f"https://colab.research.google.com/github/{repository}/blob/gh-pages/notebooks/{name}.ipynb",
            "Binder": f"https://mybinder.org/v2/gh/{repository}/{commit or 'HEAD'}?urlpath={source}",
        }
        links += [Markup('<a href="{}">Open in {}</a>').format(address, host) for host, address in hosts.items()]
    return Markup('<p class="pclip-buttons">{}</p>').format(Markup(" ").join(links))


def for_reading(notebook: NotebookNode, under_title: str) -> NotebookNode:
    """With its commentary as text, its solutions folded away, and something under its title."""
    notebook = _relinked(
        notebook, lambda link: link.expand(r"[\1](\2.ipynb\4)" if link[3] == "py" else r"[\1](\2.md\4)")
    )
    for cell in chapters.tagged(notebook, "solution"):
        cell.metadata.tags.append("hide-cell")
        cell.metadata["mystnb"] = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
    notebook.cells = [shown for cell in notebook.cells for shown in _shown(cell)]
    for cell in notebook.cells:
        if alts := [output.metadata[PNG]["alt"] for output in cell.get("outputs", []) if _is_figure(output)]:
            cell.metadata.setdefault("mystnb", {})["image"] = {"alt": ". ".join(alts)}  # it reads no output's own
    title, _, opening = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n{under_title}\n{opening}"
    return notebook


def _relinked(notebook: NotebookNode, rewrite: Callable[[re.Match[str]], str]) -> NotebookNode:
    """A copy with other links to the book's pages, and without any earlier cell that installs pclip."""
    notebook = deepcopy(notebook)
    for cell in chapters.tagged(notebook, "install"):
        notebook.cells.remove(cell)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = LINK.sub(rewrite, cell.source)
        for output in cell.get("outputs", []):
            if MARKDOWN in output.get("data", {}):
                output.data[MARKDOWN] = LINK.sub(rewrite, output.data[MARKDOWN])
    return notebook


def _is_figure(output: NotebookNode) -> bool:
    return "alt" in output.get("metadata", {}).get(PNG, {})


def _shown(cell: NotebookNode) -> Iterator[NotebookNode]:
    """A cell whose source is hidden becomes its outputs. Markdown among them becomes the page's own, for search."""
    if not cell.metadata.get("jupyter", {}).get("source_hidden"):
        yield cell
        return
    for output in cell.outputs:
        marks, text = output.get("metadata", {}).get(METADATA, {}), output.get("data", {}).get(MARKDOWN)
        if text is None:
            # Sphinx drops a cell that has no source, outputs and all.
            yield new_code_cell("...", outputs=[nbformat.from_dict(output)], metadata={"tags": ["remove-input"]})
        elif "claim" in marks:
            index = "\n".join(["```{index} " + ", ".join(marks["terms"]), f":name: claim-{marks['claim']}", "```"])
            yield new_markdown_cell(f"{index}\n\n:::{{container}} pclip-verdict\n{text}\n:::")
        else:
            yield new_markdown_cell(f":::{{container}} pclip-answer\n{text}\n:::" if "rows" in marks else text)
