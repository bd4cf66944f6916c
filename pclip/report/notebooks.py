"""A chapter's two published forms: the page with its buttons, and the notebook that a reader downloads."""

from copy import deepcopy
from urllib.parse import quote

import nbformat
from markupsafe import Markup
from nbformat import NotebookNode

from pclip.report import chapters

INSTALL = """# This installs pclip where it is missing, as on Colab.
from importlib.util import find_spec

if not find_spec("pclip"):
    %pip install --quiet "pclip[book] @ git+https://github.com/{repository}@{commit}\""""


def _without_install(notebook: NotebookNode) -> NotebookNode:
    notebook = deepcopy(notebook)
    for cell in chapters.tagged(notebook, "install"):
        notebook.cells.remove(cell)
    return notebook


def for_download(notebook: NotebookNode, repository: str | None, commit: str) -> NotebookNode:
    """With a cell that installs this very commit, if there is a repository to take it from."""
    notebook = _without_install(notebook)
    if repository:
        source = INSTALL.format(repository=repository, commit=commit or "HEAD")
        notebook.cells.insert(1, nbformat.v4.new_code_cell(source, metadata={"tags": ["install"]}))
    return notebook


def buttons(name: str, repository: str | None, commit: str) -> Markup:
    """Colab opens only notebooks that are in a repository, so it takes the one on the published branch."""
    links = [Markup('<a href="notebooks/{}.ipynb" download>Download the notebook</a>').format(name)]
    if repository:
        source = quote(f"notebooks/notebooks/{name}.py", safe="")  # Jupyter's notebook view, then the file
        hosts = {
            "Colab": f"https://colab.research.google.com/github/{repository}/blob/gh-pages/notebooks/{name}.ipynb",
            "Binder": f"https://mybinder.org/v2/gh/{repository}/{commit or 'HEAD'}?urlpath={source}",
        }
        links += [Markup('<a href="{}">Open in {}</a>').format(address, host) for host, address in hosts.items()]
    return Markup('<p class="pclip-buttons">{}</p>').format(Markup(" ").join(links))


def for_reading(name: str, notebook: NotebookNode, repository: str | None, commit: str) -> NotebookNode:
    """With buttons under its title, its solutions folded away, and a notice if it has not run."""
    notebook = _without_install(notebook)
    for cell in chapters.tagged(notebook, "solution"):
        cell.metadata.tags.append("hide-cell")
        prompts = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
        cell.metadata["mystnb"] = cell.metadata.get("mystnb", {}) | prompts
    title, _, opening = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n{buttons(name, repository, commit)}\n{opening}"
    if chapters.outcome(notebook) is None:
        notebook.cells[0].source += f"\n\n```{{warning}}\nThis chapter has not been run. Run `pclip book {name}`.\n```"
    return notebook
