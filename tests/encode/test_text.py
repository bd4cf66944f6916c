import open_clip
import torch
from hypothesis import given
from hypothesis import strategies as st

from pclip.encode.prefix_tree import SPAN, prefix_trees
from pclip.encode.text import SharedPrefixTower

WORDS = st.sampled_from(["a", "photo", "of", "dog", "dogs", ",", ".", "close-up", "<end_of_text>"])
ASCII = st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=40)
PIECES = st.lists(st.sampled_from(["it", "'s", " ", "&", "amp;", "Ã", "©", "\x1b[0m", "\t", "<b>", "\\"]), max_size=9)


@given(ASCII | st.text(max_size=12) | PIECES.map("".join))
def test_tokens_are_the_stock_tokenizers(tiny, text):
    tokens = tiny._text_tower.tokenize(text)
    assert tokens == open_clip.tokenize(text)[0, : len(tokens)].tolist()


@given(st.lists(st.lists(WORDS, max_size=20).map(" ".join), min_size=1, max_size=30), st.sampled_from([1, 50, 1024]))
def test_any_prompts_in_any_size_of_tree_match_stock(tiny, texts, nodes):
    tower = SharedPrefixTower(tiny.model, tiny.tokenizer, torch.device("cpu"), torch.float32)
    tower.nodes = nodes
    ours = torch.full((len(texts), 16), torch.nan)
    for rows, features in tower(texts):
        ours[rows] = features
    assert torch.allclose(ours, tiny.model.encode_text(open_clip.tokenize(texts)), atol=1e-4)


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=6), min_size=1, max_size=20))
def test_each_distinct_prefix_is_one_node(sequences):
    (tree,) = prefix_trees(sequences, 1000)
    prefixes = {tuple(sequence[: i + 1]) for sequence in sequences for i in range(len(sequence))}
    assert sum(token != 0 for token in tree.tokens) == len(prefixes)
    assert len(tree.tokens) % SPAN == 0
