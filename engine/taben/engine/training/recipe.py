"""What the training loop needs to know about a model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.text.ids import PADDING, UNKNOWN
from taben.engine.training.synthesis import Synthesis

type Batch = dict[str, Tensor]


class Recipe(ABC):
    model: ClassVar[str]
    batch_size: ClassVar[int]
    learning_rate: ClassVar[float]
    network: nn.Module

    def __init__(self, preset: Preset, synthesis: Synthesis, start: Weights | None) -> None:
        self.preset, self.synthesis, self.start = preset, synthesis, start
        self.symbols, numbers = self.extended("symbols", synthesis.pack.symbols.tolist())
        renumbered = torch.cat([torch.tensor([PADDING, UNKNOWN]), numbers + UNKNOWN + 1])
        longest = (synthesis.pack.tokens != PADDING).sum(1).max()
        self.tokens = renumbered[torch.from_numpy(synthesis.pack.tokens[:, :longest]).long()].to(synthesis.device)
        self.places = torch.from_numpy(synthesis.pack.places[:, :longest]).float().to(synthesis.device)
        fonts = synthesis.is_font
        self._font_glyph = torch.full((len(synthesis.pack.hands), len(self.tokens)), -1)
        self._font_glyph[synthesis.hand[fonts], synthesis.character[fonts]] = fonts.nonzero()[:, 0]

    def vocabularies(self) -> dict[str, Any]:
        """What a weights file must say for its network to be built again."""
        characters, _ = self.extended("characters", self.synthesis.pack.characters.tolist())
        return {"symbols": "".join(self.symbols), "characters": "".join(characters)}

    def extended(self, vocabulary: str, entries: list[str]) -> tuple[list[str], Tensor]:
        """The starting weights' vocabulary with new `entries` after it, and where each of `entries` is in that."""
        known = self.start.about.get(vocabulary, []) if self.start else []
        numbers = {entry: number for number, entry in enumerate(dict.fromkeys([*known, *entries]))}
        return list(numbers), torch.tensor([numbers[entry] for entry in entries])

    def adopt(self, tensors: Mapping[str, Tensor]) -> None:
        """Copy in those of `tensors` that the network has. Where a vocabulary has grown, they fill its first rows."""
        for name, own in self.network.state_dict().items():
            if name in tensors:
                own[tuple(map(slice, tensors[name].shape))] = tensors[name]

    @abstractmethod
    def batch(self, n: int, *, validation: bool = False) -> Batch: ...

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor: ...

    @abstractmethod
    def review(self, batch: Batch) -> tuple[dict[str, float], list[Tensor]]:
        """Validation figures, and the rows of a sample sheet, (n, 1, size, size) each."""

    def font_guides(self, characters: Tensor, hands: Tensor) -> tuple[Tensor, Tensor]:
        """Each character in the font given for it, (n, 1, size, size), and whether that font has it, (n,)."""
        glyphs = self._font_glyph[hands, characters]
        found = (glyphs >= 0).to(self.synthesis.device)
        tiles = functional.interpolate(
            self.synthesis.tiles(glyphs.clamp(min=0)), self.preset.size, mode="bilinear", antialias=True
        )
        return tiles * found.view(-1, 1, 1, 1), found

    def glyphs_by(self, keys: Tensor, count: int) -> Callable[[Tensor], Tensor]:
        """A function that draws, for each key, a training glyph that has it, or -1. `keys` gives each glyph's."""
        order = keys.argsort(stable=True)
        weight = self.synthesis.weight[order].double()
        running = weight.cumsum(0)
        totals = torch.zeros(count, dtype=torch.double).index_add_(0, keys[order], weight)
        starts = totals.cumsum(0) - totals

        def draw(wanted: Tensor) -> Tensor:
            points = starts[wanted] + totals[wanted] * (0.001 + 0.998 * torch.rand(len(wanted)))
            return order[torch.searchsorted(running, points).clamp(max=len(order) - 1)].where(totals[wanted] > 0, -1)

        return draw
