"""Token sequences merged into prefix trees, and attention over such a tree.

CLIP's text tower is causal: a token's activations depend only on the tokens before it. Prompts that begin alike
therefore share those activations exactly, and each node of their prefix tree needs computing only once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional as F

SPAN = 32  # neighbouring nodes that attend together, as one short sequence


@dataclass
class PrefixTree:
    """Nodes in depth-first order, so the descendants of node i are the nodes from i + 1 up to `ends[i]`."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)  # which of the given sequences the tree holds...
    leaves: list[int] = field(default_factory=list)  # ...and the last node of each
    _path: list[int] = field(default_factory=list)

    def add(self, row: int, sequence: Sequence[int]) -> None:
        """Add a sequence, sharing the nodes of whatever prefix it has in common with the one before."""
        shared = 0
        for node, token in zip(self._path, sequence, strict=False):
            if self.tokens[node] != token:
                break
            shared += 1
        first, count = len(self.tokens), len(sequence) - shared
        self._path[shared:] = range(first, first + count)
        self.tokens += sequence[shared:]
        self.depths += range(shared, len(sequence))
        self.ends += [0] * count
        for node in self._path:
            self.ends[node] = first + count
        self.rows.append(row)
        self.leaves.append(self._path[-1])

    def pad(self) -> "PrefixTree":
        """Fill the last span with childless roots, which see only themselves."""
        for node in range(len(self.tokens), len(self.tokens) + -len(self.tokens) % SPAN):
            self.tokens.append(0)
            self.depths.append(0)
            self.ends.append(node + 1)
        return self


def prefix_trees(sequences: Sequence[Sequence[int]], nodes: int) -> Iterator[PrefixTree]:
    """Pack the sequences, in sorted order, into padded trees of about `nodes` nodes."""
    tree = PrefixTree()
    for row in sorted(range(len(sequences)), key=lambda row: tuple(sequences[row])):
        if len(tree.tokens) + len(sequences[row]) > nodes and tree.rows:
            yield tree.pad()
            tree = PrefixTree()
        tree.add(row, sequences[row])
    if tree.rows:
        yield tree.pad()


class TreeAttention:
    """Each node attends to itself and its ancestors.

    A span of neighbouring nodes needs only its own keys and those of its first node's ancestors. Gathering just
    these keeps the cost linear in the size of the tree.
    """

    def __init__(self, tree: PrefixTree, device: torch.device, dtype: torch.dtype) -> None:
        ends = torch.tensor(tree.ends)
        nodes = torch.arange(len(ends))
        queries = nodes.view(-1, SPAN)
        needed = (nodes <= queries[:, -1:]) & (ends > queries[:, :1])  # [spans, nodes]
        keys = torch.argsort(~needed, dim=1, stable=True)[:, : int(needed.sum(1).max())]  # [spans, keys]
        visible = (keys[:, None] <= queries[..., None]) & (queries[..., None] < ends[keys][:, None])
        self.keys = keys.to(device)
        self.mask = torch.where(visible, 0.0, -torch.inf)[:, None].to(device, dtype)  # [spans, 1, SPAN, keys]

    def __call__(self, qkv: Tensor) -> Tensor:
        queries = qkv[:, 0].unflatten(0, (-1, SPAN)).transpose(1, 2)
        gathered = qkv.flatten(1)[:, qkv[0, 0].numel() :].index_select(0, self.keys.flatten())
        keys, values = gathered.view(*self.keys.shape, 2, *qkv.shape[2:]).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(queries, keys, values, attn_mask=self.mask)
        return mixed.transpose(1, 2).reshape(len(qkv), -1)
