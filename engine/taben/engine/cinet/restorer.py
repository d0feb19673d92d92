"""Restoring with CINet."""

from collections.abc import Sequence
from typing import override

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.cinet.network import Cinet, Reading, Seen
from taben.engine.encoders.lexicon import Lexicon
from taben.engine.imaging.geometry import Box, Plane
from taben.engine.learning.adapters import adapted
from taben.engine.learning.hand import part_for
from taben.engine.networks.views import VIEWS, Views
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.guided import Guesses, GuidedRestorer
from taben.engine.restoring.values import Request, Settings
from taben.engine.text import ids

GUESSES = 5
ATTENDED = 2
"""The level of the backbone that Grad-CAM looks at: the last that is finer than four cells across."""


class CinetRestorer(GuidedRestorer):
    model = "cinet"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._symbols = self._weights.about["symbols"]
        hand, named = part_for(settings.hand, self._weights)
        self._network = Cinet.loaded(adapted(self._weights, hand), self._device)
        self._lexicon = Lexicon(self._network.ids, self._weights, self._device)
        self.about |= named

    def attention(self, request: Request) -> tuple[Box, Plane]:
        """A frame on the page, and over it, from 0 to 1, the Grad-CAM of the reading, or else of the best guess."""
        framing = Framing.of(request.crop, light_strokes=request.light_strokes)
        views = Views(request.seed, self._device.place)
        with torch.inference_mode():
            reading = request.reading or self._guess(framing, views)[0][0]
        seen = self._network.see(self._looks(framing, views).requires_grad_())
        features, score = seen.levels[ATTENDED], (seen.structure * self._read([reading]).embedding).sum()
        [gradient] = torch.autograd.grad(score, features)
        heat = (gradient.mean((2, 3), keepdim=True) * features.detach()).sum(1, keepdim=True).relu()
        merged = views.merge(functional.interpolate(heat, self._size, mode="bilinear"), self._size)[0]
        return framing.frame_on_page, (merged / merged.max().clamp(min=1e-12)).cpu().numpy()

    @override
    def _guess(self, framing: Framing, views: Views) -> Guesses:
        structure, lexicon = self._network.see(self._looks(framing, views)).structure, self._lexicon
        with torch.autocast(self._device.place.type, enabled=False):
            chances = (structure @ self._tensor(lexicon.embeddings).T).softmax(1).mean(0)
        likely = chances.topk(min(GUESSES, len(chances)))
        ranked = zip(likely.indices.tolist(), likely.values.tolist(), strict=True)
        return tuple((lexicon.characters[index], round(probability, 4)) for index, probability in ranked)

    @override
    def _draw(self, framing: Framing, views: Views, reading: str | None, guides: Tensor, kinds: Tensor) -> Tensor:
        seen = self._network.see(looks := self._looks(framing, views))
        view = self._tensor(np.arange(VIEWS).repeat(guides.shape[1]))
        given = Reading(*(part.expand(len(view), *part.shape[1:]) for part in self._read([reading or ids.UNREAD])))
        seen = Seen([level[view] for level in seen.levels], seen.image[view], seen.structure[view], seen.style[view])
        logits = self._network.draw(looks[view], seen, given, guides.flatten(0, 1)[:, None], kinds.flatten()).strokes[0]
        return logits.sigmoid().view(guides.shape)

    def _read(self, readings: Sequence[str]) -> Reading:
        tokens, places = ids.encode(readings, self._symbols)
        longest = (tokens != ids.PADDING).sum(1).max()
        return self._network.read(self._tensor(tokens[:, :longest]), self._tensor(places[:, :longest]))
