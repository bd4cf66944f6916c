"""A model's configuration, tokenizer and weights. Once a file is downloaded, the network is not asked again."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import open_clip
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError
from open_clip.constants import HF_CONFIG_NAME, HF_SAFE_WEIGHTS_NAME, HF_WEIGHTS_NAME
from open_clip.tokenizer import HFTokenizer

from pclip.encode.models import FOLDER, REPOSITORY
from pclip.errors import NoSuchFile, NotAtHand, PclipError, cause

TOKENIZER_FILES = ("tokenizer_config.json", "special_tokens_map.json", "tokenizer.json")


@contextmanager
def _downloading(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client passes on whatever its HTTP library raises
        status = getattr(error.response, "status_code", None) if isinstance(error, HfHubHTTPError) else None
        if status in (401, 404):
            raise NoSuchFile(f"huggingface.co has no {what}, or shows it only to those who log in.") from error
        remedy = "" if getattr(error, "errno", None) else " A model's first use needs the network. Run again to retry."
        raise PclipError(f"The download of {what} did not finish: {cause(error)}.{remedy}") from error


def fetch(repository: str, name: str) -> str:
    """The path of one of a repository's files."""
    if isinstance(found := try_to_load_from_cache(repository, name), str):
        return found
    with _downloading(f"{repository}/{name}"):
        return hf_hub_download(repository, name)


def weights(published: Mapping[str, Any]) -> str:
    """The path of the checkpoint that one of open_clip's tags describes."""
    repository, _, name = published.get("hf_hub", "").rpartition("/")
    if not repository:
        with _downloading(published.get("url", "the weights")):
            return open_clip.pretrained.download_pretrained(published)
    if not name and not isinstance(try_to_load_from_cache(repository, HF_WEIGHTS_NAME), str):
        with suppress(NoSuchFile):
            return fetch(repository, HF_SAFE_WEIGHTS_NAME)
    return fetch(repository, name or HF_WEIGHTS_NAME)


def configuration(architecture: str) -> dict[str, Any]:
    if architecture.startswith(REPOSITORY):
        path = Path(fetch(architecture.removeprefix(REPOSITORY), HF_CONFIG_NAME))
    elif architecture.startswith(FOLDER):
        path = Path(architecture.removeprefix(FOLDER), HF_CONFIG_NAME)
    else:
        return open_clip.get_model_config(architecture)
    return json.loads(path.read_text(encoding="utf-8"))["model_cfg"]


def tokenizer(architecture: str, config: Mapping[str, Any]) -> Any:
    text = config.get("text_cfg", {})
    repository = text.get("hf_tokenizer_name", "")
    if (repository or "hf_model_name" in text) and not find_spec("transformers"):
        raise NotAtHand(
            f"{architecture} needs the transformers extra. In the project's folder, run: pip install '.[transformers]'"
        )
    if architecture.startswith(FOLDER) or not repository.startswith("timm/"):
        return open_clip.get_tokenizer(architecture)
    # Given the name of one of timm's repositories, transformers asks for a config.json that they do not have.
    folder = [Path(fetch(repository, name)).parent for name in TOKENIZER_FILES][-1]
    options = text.get("tokenizer_kwargs", {}) | {"trust_remote_code": False}
    length = text.get("context_length", open_clip.tokenizer.DEFAULT_CONTEXT_LENGTH)
    return HFTokenizer(str(folder), length, tokenizer_mode=text.get("tokenizer_mode"), **options)
