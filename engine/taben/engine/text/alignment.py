"""Aligning a damaged transcription with a received text, through misreadings, gaps and dropped lines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taben.engine.text.ids import UNREAD

# Log odds, in nats, of a true parallel against chance.
MATCH, MISMATCH = 5.0, -1.25
GAP_OPEN, GAP_EXTEND = -5.0, -0.125


@dataclass(frozen=True)
class Alignment:
    score: float
    pairs: list[tuple[int, int]]
    """Places in the query and in the text that stand for each other, in order."""


def align(query: str, texts: Sequence[str]) -> list[Alignment]:
    """The best local alignment of `query` with each text, with affine gaps. □ is neither right nor wrong."""
    width = max(map(len, texts))
    codes = np.array(texts, f"U{width}").view(np.uint32).reshape(len(texts), width)
    unlike = np.select([codes == 0, codes == ord(UNREAD)], [-np.inf, 0], MISMATCH).astype(np.float32)
    either = np.where(codes == 0, -np.inf, 0).astype(np.float32)
    ramp = GAP_EXTEND * np.arange(width + 1, dtype=np.float32)
    # `paired[i, :, j]` is the best score that ends by pairing the query's character i - 1 with the text's j - 1.
    paired = np.full((len(query) + 1, len(texts), width + 1), -np.inf, np.float32)
    best, skipping = np.zeros_like(paired[0]), paired[0].copy()
    for row, char in enumerate(query, 1):
        paired[row, :, 1:] = best[:, :-1] + (either if char == UNREAD else np.where(codes == ord(char), MATCH, unlike))
        skipping = np.maximum(skipping, paired[row - 1] + GAP_OPEN) + GAP_EXTEND
        jumping = np.maximum.accumulate(paired[row] - ramp, axis=1) + ramp + GAP_OPEN
        best = np.maximum(np.maximum(paired[row], skipping), jumping).clip(min=0)
    return [_traced(paired[:, number]) for number in range(len(texts))]


def _traced(paired: NDArray[np.float32]) -> Alignment:
    row, column = map(int, np.unravel_index(paired.argmax(), paired.shape))
    score, pairs = float(paired[row, column]), []
    costs = GAP_OPEN + GAP_EXTEND * np.arange(max(paired.shape))
    costs[0] = 0
    while True:
        row, column = row - 1, column - 1
        pairs.append((row, column))
        up, left = paired[row::-1, column] + costs[: row + 1], paired[row, column::-1] + costs[: column + 1]
        if max(up.max(), left.max()) <= 0:
            return Alignment(score, pairs[::-1])
        row, column = (row - int(up.argmax()), column) if up.max() >= left.max() else (row, column - int(left.argmax()))
