"""The one rule from a user's labels to the words of a prompt, for class lists, folders and tables alike."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from pclip.errors import PclipError

SYNSET = re.compile(r"(n\d{8})(?:\s+\d+(?=\s))?(?:[\s_.:,-]+(.*))?")  # WordNet's id, and perhaps its synonyms
SCENE = re.compile(r"/[a-z]/(\S+)(?:\s+\d+)?")  # as Places and SUN file them
MARK = re.compile(r"^(?:(?:\d+\s+)?\d+\.(?=[^\W\d])|\d+[.):]\s+|\d+\t|[-*•]\s+)")
NUMBER_FIRST = re.compile(r"(?:class[\s_]?|\()?(?P<id>\d+)[\s_,:=)-]+(?P<rest>.+)", re.IGNORECASE)
NUMBER_LAST = re.compile(r"(?P<rest>.+?)[\s_,-]+(?P<id>\d+)")
DISTINCT = 0.9  # the share of a numbered list that must differ without its numbers; ImageNet's has `crane` twice
NO_WORDS = re.compile(r"(?:class|label|category|cluster)?[\W\d]*", re.IGNORECASE)


@cache
def _synset_names() -> dict[str, str]:
    from pclip.datasets.imagenet import imagenet_classes

    return imagenet_classes()


def words(label: str) -> str:
    """One label without its id: `001.Grey_Heron` is `Grey Heron`. It is empty if the label has no words."""
    text = unicodedata.normalize("NFC", label).strip()
    if synset := SYNSET.fullmatch(text):
        text = synset[2].split(",")[0] if synset[2] else _synset_names().get(synset[1], "")
    elif scene := SCENE.fullmatch(text):
        text = "" if scene[1][0].isdecimal() else scene[1].replace("/", " ")  # Open Images has ids like /m/011k07
    text = MARK.sub("", text)
    if " " not in text and (parted := re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text)) != text:
        text = parted.lower()
    text = " ".join(text.replace("_", " ").split())
    is_picture = any(unicodedata.category(character) == "So" for character in text)
    return "" if NO_WORDS.fullmatch(text) and not is_picture else text


def name_key(name: str) -> str:
    """Names with one key are one class or group."""
    return (words(name) or name.strip()).casefold()


def id_key(label: str) -> str:
    """A label as it stands, so that `017` and `17` are one id."""
    text = unicodedata.normalize("NFC", label).strip().casefold()
    return text.lstrip("0") or "0" if text.isdecimal() else text


def id_in(label: str) -> str:
    """The synset or the number that a label begins or ends with, if any."""
    found = re.search(r"^n\d{8}|^\d+|\d+$", label.strip())
    return id_key(found[0]) if found else ""


def _without_numbering(labels: list[str]) -> list[str]:
    """Bare numbers are ids only if every label has its own, and differs without it. So `grade 2` keeps its number.

    The numbers must also count from 0 or 1, or be padded with zeros, or lead three labels or more.
    """
    for pattern in NUMBER_FIRST, NUMBER_LAST:
        found = [match for label in labels if (match := pattern.fullmatch(label.strip()))]
        ids, rests = [match["id"] for match in found], [match["rest"] for match in found]
        if 1 < len(labels) == len(set(ids)) and len(set(map(name_key, rests))) >= DISTINCT * len(labels):
            numbers = sorted(map(int, ids))
            counts = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(ids)))
            if counts or any(re.match(r"0\d", each) for each in ids) or (pattern is NUMBER_FIRST and len(ids) > 2):
                return rests
    return labels


def words_of(labels: Iterable[str]) -> dict[str, str]:
    """Each label's words, which may be none."""
    distinct = list(dict.fromkeys(labels))
    names = dict(zip(distinct, map(words, _without_numbering(distinct)), strict=True))
    first: dict[str, str] = {}
    for label, name in names.items():
        if (other := first.setdefault(name.casefold(), label)) != label:  # WordNet calls a bird and a machine `crane`
            names |= {each: words(id_in(each)) or name for each in (label, other) if SYNSET.fullmatch(each)}
    return names


def named_labels(labels: Iterable[str]) -> dict[str, str]:
    """Each label's words. A label that has none is refused."""
    names = words_of(labels)
    if bare := [label for label, name in names.items() if not name]:
        raise PclipError(
            f"The label {bare[0]!r} has no words to put in a prompt. Map the labels to names, as in "
            f'{{"{bare[0]}": "heron", ...}}, in a JSON file for --classes, or as classes= in Python.'
        )
    return names
