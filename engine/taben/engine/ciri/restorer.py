"""Restoring with CIRI: the GRM roughs out the block about a character, and the LRM refines it by its reading."""

from functools import partial
from typing import override

import numpy as np
import torch
from torch import Tensor

from taben.engine.ciri.diffusion import STEPS, sample
from taben.engine.ciri.network import Ciri, local_conditions
from taben.engine.evidence.bending import bent
from taben.engine.imaging.geometry import Box, cut, resize
from taben.engine.imaging.tone import grey
from taben.engine.networks.guidance import GuideKind
from taben.engine.networks.loading import load_for_inference
from taben.engine.networks.views import VIEWS, Views
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.guided import GuidedRestorer
from taben.engine.restoring.values import Settings

GUIDE_VOTE = 0.25
"""The guide's own say in where strokes are, against the LRM's. It keeps close strokes apart."""


class CiriRestorer(GuidedRestorer):
    model = "ciri"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._network = load_for_inference(partial(Ciri, self._weights.preset), self._weights, self._device)
        self.about["settings"]["steps"] = STEPS

    @override
    def _draw(self, framing: Framing, views: Views, reading: str | None, guides: Tensor, kinds: Tensor) -> Tensor:
        """A chain for each view and guide."""
        coins = torch.Generator().manual_seed(views.seed)
        looks, rough = self._looks(framing, views), views.look(self._rough(framing, coins))
        view, kinds = self._tensor(np.arange(VIEWS).repeat(guides.shape[1])), kinds.flatten()
        distinct, guide = torch.unique(guides.flatten(0, 1), return_inverse=True, dim=0)
        fitted = views.look(self._fitted(framing, distinct))[view, guide, None]
        conditions = local_conditions(looks[view], rough[view], fitted, kinds)
        drawn = torch.stack(sample(partial(self._network.lrm, conditions), conditions[:, :1], coins)).mean(0)
        voted = torch.lerp(drawn, fitted, GUIDE_VOTE * (kinds != GuideKind.NONE).view(-1, 1, 1, 1))
        return voted.view(guides.shape)

    def _fitted(self, framing: Framing, guides: Tensor) -> Tensor:
        """(guides, 2 size, 2 size), bent onto the traces: the LRM, unlike CINet, cannot do that for itself."""
        side = 2 * self._size
        traces, _, damage = (tile.clip(0, 1) for tile in framing.tiles(side))
        tiles = (resize(tile, side, side).clip(0, 1) for tile in guides.cpu().numpy())
        return self._tensor([bent(tile, traces, 1 - damage) for tile in tiles])

    def _rough(self, framing: Framing, coins: torch.Generator) -> Tensor:
        """(1, 2 size, 2 size): the GRM's strokes in the frame."""
        side, box = self._weights.preset.block, framing.box
        half = round(box.side * side / self._weights.preset.block_unit / 2)
        block = Box(0, 0, 0, 0).moved(*map(round, box.centre)).grown(half)
        tones = self._tensor(resize(cut(framing.levels.normalise(grey(framing.crop.pixels)), block), side, side))
        steps = sample(partial(self._network.grm, tones[None, None]), tones[None, None], coins)
        strokes = torch.stack(steps).mean(0)[0, 0].cpu().numpy()
        zoom = 4 * side / block.side
        frame = Box(*(round(n * zoom) for n in framing.frame.within(block)))
        return self._tensor([resize(cut(resize(strokes, 4 * side, 4 * side), frame), 2 * self._size, 2 * self._size)])
