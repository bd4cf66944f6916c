import math

import pytest

from pclip import Factor, PclipError
from pclip.datasets.vocabularies import read_vocabulary, resolve_factors
from pclip.factors import contexts


def test_table_5_has_the_papers_sizes():
    general, best = read_vocabulary(), ["condition", "Quality", "perspective", "background"]
    assert len(general) == 11
    assert round(math.prod(len(factor.values) for factor in general.values()) / 1e6) == 25
    assert [len(contexts(resolve_factors(best[:n]))) for n in (2, 3, 4)] == [36, 144, 1152]


def test_a_users_file_as_notepad_saves_it(tmp_path):
    text = '\ufefflight = ["", " sombre "]\r\n\r\n[pose]\r\nup = ["", "upright"]\r\ndown = "renversé"\r\n'
    (tmp_path / "mine.toml").write_bytes(text.encode())
    assert list(read_vocabulary(tmp_path / "mine.toml").values()) == [
        Factor("light", ["", "sombre"]),
        Factor("pose", {"up": ["", "upright"], "down": ["renversé"]}),
    ]


@pytest.mark.parametrize(("text", "message"), [("light: dark", "line 1"), ("", "no factors"), ("a = 1", "'a' needs")])
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(PclipError, match=message):
        read_vocabulary(tmp_path / "mine.toml")


def test_a_misspelt_vocabulary_suggests_the_nearest():
    with pytest.raises(PclipError, match="Did you mean 'waterbirds'"):
        read_vocabulary("waterbird")


def test_only_some_factors():
    assert list(read_vocabulary(only=[" Tool", "art", "tool"])) == ["tool", "art"]
    with pytest.raises(PclipError, match="Did you mean 'tool'"):
        read_vocabulary(only=["tools"])
