"""Whether a model can read a text: its length, and its script."""

import unicodedata
import warnings
from collections.abc import Iterable
from textwrap import shorten
from typing import Any

from pclip.errors import PclipError, PclipWarning

MULTILINGUAL_VOCABULARY = 100_000  # tokens; open_clip's English models have about 50,000 or fewer, the others 250,000


def check_length(text: str, tokens: int, limit: int) -> None:
    """Refuse a prompt that open_clip's tokenizer would silently cut."""
    if tokens > limit:
        raise PclipError(
            f"The prompt {shorten(text, 80)!r} is {tokens} tokens long, and this model reads at most {limit}. "
            "Shorten the class name or the descriptions, or compose fewer factors."
        )


def check_text(tokenizer: Any, text: str) -> None:
    check_length(text, len(tokenizer.encode(text, add_special_tokens=True)), tokenizer.context_length)


def check_script(model: str, vocabulary_size: int, names: Iterable[str]) -> None:
    """Warn of names that a model which was trained on English can barely read."""

    def is_foreign(name: str) -> bool:
        letters = [unicodedata.name(each, "") for each in name if each.isalpha()]
        return 2 * sum("LATIN" in letter for letter in letters) < len(letters)

    foreign = [name for name in names if not name.isascii() and is_foreign(name)]
    if foreign and vocabulary_size < MULTILINGUAL_VOCABULARY:
        warnings.warn(
            f"{model} was trained on English, and names such as {foreign[0]!r} are not in the Latin script, so expect "
            "wrong labels. Give English names, or use a multilingual model such as ViT-B-16-SigLIP2.",
            PclipWarning,
            stacklevel=4,
        )
