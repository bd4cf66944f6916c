"""The text path: prompts to features, over shared prefixes where the tower allows it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from textwrap import shorten
from typing import Any

import open_clip
import torch
from torch import Tensor

from pclip.encode.hardware import autocast
from pclip.encode.prefix_tree import TreeAttention, prefix_trees
from pclip.encode.transformer import Transformer, is_plain
from pclip.errors import PclipError

Batches = Iterator[tuple[Sequence[int], Tensor]]
"""Features as they are finished, each batch with its positions in the input."""


def check_length(text: str, tokens: int, limit: int) -> None:
    """Refuse a prompt that open_clip's tokenizer would silently cut."""
    if tokens > limit:
        raise PclipError(
            f"The prompt {shorten(text, 80)!r} is {tokens} tokens long, and this model reads at most {limit}. "
            "Shorten the class name or the descriptions, or compose fewer factors."
        )


def check_text(tokenizer: Any, text: str) -> None:
    check_length(text, len(tokenizer.encode(text, add_special_tokens=True)), tokenizer.context_length)


class SharedPrefixTower:
    """CLIP's causal text tower, run once on each node of the prompts' prefix tree."""

    def __init__(self, model: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.model, self.tokenizer, self.device, self.dtype = model, tokenizer, device, dtype
        self.transformer = Transformer(model.transformer, dtype)
        self.nodes = 4096 // dtype.itemsize if device.type == "cpu" else 16384  # on a CPU, what stays in cache
        self._encode_word = lru_cache(maxsize=1 << 16)(tokenizer.encode)

    @staticmethod
    def fits(model: Any, tokenizer: Any) -> bool:
        """Whether the model's text tower is causal, plain, and read at the end-of-text token."""
        return (
            type(model) is open_clip.CLIP
            and type(tokenizer) is open_clip.SimpleTokenizer
            and tokenizer.eot_token_id == tokenizer.vocab_size - 1
            and model.attn_mask is not None
            and model.text_pool_type == "argmax"
            and isinstance(model.text_projection, Tensor)
            and is_plain(model.transformer)
        )

    def tokenize(self, text: str) -> list[int]:
        """The tokens up to the first end-of-text mark, where the tower is read."""
        # The tokenizer's costly clean-up changes only accents, control codes and HTML entities. Without them, no
        # token depends on another word, so words can be looked up.
        if text.isascii() and text.isprintable() and "&" not in text:
            body = [token for word in text.split() for token in self._encode_word(word)]
        else:
            body = self.tokenizer.encode(text)
        tokens = [self.tokenizer.sot_token_id, *body, self.tokenizer.eot_token_id]
        check_length(text, len(tokens), self.model.context_length)
        return tokens[: tokens.index(self.tokenizer.eot_token_id) + 1]

    def __call__(self, texts: Sequence[str]) -> Batches:
        for tree in prefix_trees([self.tokenize(text) for text in texts], self.nodes):
            tokens, depths, leaves = (
                torch.tensor(x, device=self.device) for x in (tree.tokens, tree.depths, tree.leaves)
            )
            x = self.model.token_embedding(tokens) + self.model.positional_embedding[depths]
            x = self.transformer(x, TreeAttention(tree, self.device, self.dtype), leaves)
            yield tree.rows, self.model.ln_final(x) @ self.model.text_projection


class StockTextTower:
    """Any other text tower, as open_clip runs it."""

    BATCH = 64

    def __init__(self, model: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.model, self.tokenizer, self.device, self.dtype = model, tokenizer, device, dtype

    def __call__(self, texts: Sequence[str]) -> Batches:
        for text in texts:
            check_text(self.tokenizer, text)
        for start in range(0, len(texts), self.BATCH):
            tokens = self.tokenizer(list(texts[start : start + self.BATCH])).to(self.device)
            with autocast(self.device, self.dtype):
                features = self.model.encode_text(tokens)
            yield range(start, start + len(tokens)), features
