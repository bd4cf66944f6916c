"""The text path: prompts to features, over shared prefixes where the tower allows it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import open_clip
import torch
from torch import Tensor

from pclip.encode.hardware import autocast
from pclip.encode.lookup import Batches
from pclip.encode.prefix_tree import TreeAttention, prefix_trees
from pclip.encode.readable import check_length, check_text
from pclip.encode.transformer import Transformer, is_plain


class SharedPrefixTower:
    """CLIP's causal text tower, run once on each node of the prompts' prefix tree."""

    def __init__(self, model: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.model, self.tokenizer, self.device, self.dtype = model, tokenizer, device, dtype
        self.transformer = Transformer(model.transformer.resblocks, dtype)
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
            and is_plain(model.transformer.resblocks)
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

    BATCH, IS_SLOW = 64, True

    def __init__(self, model: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.model, self.tokenizer, self.device, self.dtype = model, tokenizer, device, dtype

    def __call__(self, texts: Sequence[str]) -> Batches:
        for text in texts:
            check_text(self.tokenizer, text)
        return self._batches(texts)  # apart, so that a forecast times the tower alone

    def _batches(self, texts: Sequence[str]) -> Batches:
        for start in range(0, len(texts), self.BATCH):
            tokens = self.tokenizer(list(texts[start : start + self.BATCH])).to(self.device)
            yield range(start, start + len(tokens)), self._features(tokens)

    def _features(self, tokens: Tensor) -> Tensor:
        with autocast(self.device, self.dtype):
            return self.model.encode_text(tokens)


class UnmaskedTower(StockTextTower):
    """SigLIP's text tower. Every position sees every other, padding included, so prompts have nothing to share."""

    BATCH = 32

    def __init__(self, model: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(model, tokenizer, device, dtype)
        self.transformer = Transformer(model.text.transformer.resblocks, dtype)

    @staticmethod
    def fits(model: Any, tokenizer: Any) -> bool:
        text: Any = getattr(model, "text", None)
        return (
            type(text) is open_clip.transformer.TextTransformer
            and text.attn_mask is None
            and text.cls_emb is None
            and not getattr(text, "use_pad_mask", False)
            and text.pool_type == "last"
            and isinstance(text.text_projection, torch.nn.Linear)
            and is_plain(text.transformer.resblocks)
        )

    def _features(self, tokens: Tensor) -> Tensor:
        text, length = self.model.text, tokens.shape[1]
        x = text.token_embedding(tokens) + text.positional_embedding[:length]
        return text.text_projection(text.ln_final(self.transformer.whole(x, read_at=length - 1)))


def text_tower(
    model: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype
) -> Callable[[Sequence[str]], Batches]:
    """The fastest faithful way to run the model's text tower."""
    tuned: list[Any] = [tower for tower in (SharedPrefixTower, UnmaskedTower) if tower.fits(model, tokenizer)]
    return [*tuned, StockTextTower][0](model, tokenizer, device, dtype)
