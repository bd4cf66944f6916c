"""The four things that a prompt can say about a known factor (§5.1)."""

from collections.abc import Sequence

from pclip.factors import Factor

NONE, RANDOM, WRONG, CORRECT = CONTEXTS = ["no factor", "random", "wrong", "correct"]


def four_contexts(wrong: Sequence[str], correct: Sequence[str], seed: int) -> Factor:
    """Nothing, the correct descriptions scrambled, the wrong ones and the correct ones, as the values of one factor."""
    scrambled = Factor("context", {RANDOM: correct}).scrambled(seed).values[RANDOM]
    return Factor("context", {NONE: [""], RANDOM: scrambled, WRONG: wrong, CORRECT: correct})
