"""What the training loop needs to know about a model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.text.ids import PADDING, UNKNOWN
from taben.engine.training.pack import Pack
from taben.engine.training.synthesis import Synthesis

type Batch = dict[str, Tensor]


class Recipe(ABC):
    model: ClassVar[str]
    batch_size: int
    validation_size: ClassVar[int] = 512
    learning_rate: ClassVar[float]
    network: nn.Module

    def __init__(self, preset: Preset, start: Weights | None) -> None:
        self.preset, self.start = preset, start

    @classmethod
    @abstractmethod
    def open(cls, preset: Preset, pack: Path, start: Weights | None, device: torch.device) -> Self: ...

    def vocabularies(self) -> dict[str, Any]:
        """What a weights file must say for its network to be built again."""
        return {}

    @abstractmethod
    def material(self) -> dict[str, Any]:
        """What a weights file says of the material that it was trained on."""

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


class SynthesisRecipe(Recipe):
    """For a network that learns from synthetic rubbings."""

    def __init__(self, preset: Preset, synthesis: Synthesis, start: Weights | None) -> None:
        super().__init__(preset, start)
        self.synthesis = synthesis

    @classmethod
    def open(cls, preset: Preset, pack: Path, start: Weights | None, device: torch.device) -> Self:
        return cls(preset, Synthesis(Pack.load(pack), preset.size, device), start)

    def material(self) -> dict[str, Any]:
        return {"hands": self.synthesis.pack.hands.tolist()}


class IdsRecipe(SynthesisRecipe):
    """For a network that knows characters by their IDS."""

    def __init__(self, preset: Preset, synthesis: Synthesis, start: Weights | None) -> None:
        super().__init__(preset, synthesis, start)
        self.symbols, numbers = self.extended("symbols", synthesis.pack.symbols.tolist())
        renumbered = torch.cat([torch.tensor([PADDING, UNKNOWN]), numbers + UNKNOWN + 1])
        longest = (synthesis.pack.tokens != PADDING).sum(1).max()
        self.tokens = renumbered[torch.from_numpy(synthesis.pack.tokens[:, :longest]).long()].to(synthesis.device)
        self.places = torch.from_numpy(synthesis.pack.places[:, :longest]).float().to(synthesis.device)

    def vocabularies(self) -> dict[str, Any]:
        characters, _ = self.extended("characters", self.synthesis.pack.characters.tolist())
        return {"symbols": "".join(self.symbols), "characters": "".join(characters)}
