"""Restoring with CINet: frame the character, draw it with each guide in each view, and paint what they agree on."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from taben.engine.cinet.guides import Guide, Guides
from taben.engine.cinet.network import Cinet, GuideKind, Reading, Seen
from taben.engine.cinet.views import VIEWS, Views
from taben.engine.imaging.composite import composite
from taben.engine.imaging.geometry import Plane
from taben.engine.networks.device import choose_device
from taben.engine.networks.layers import fold_batch_norms
from taben.engine.networks.weights import load_weights
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import Candidate, Request, Settings
from taben.engine.text import ids
from taben.resources import shipped_weights

GUESSES = 5
SURE_ENOUGH = 0.5
"""With no reading given, the model's own guess chooses a guide only if it is likelier than all others together."""
GUIDE_WEIGHTS = {GuideKind.NONE: 1.0, GuideKind.FONT: 1.0, GuideKind.SAME_HAND: 3.0}
RIDGE_GAIN, RIDGE_WIDTH, RIDGE_LIFT = 2.0, 3 / 64, 0.04
"""How strongly `ridges` favours crests, a crest's width as a share of the frame, and the benefit of the doubt."""


class CinetRestorer:
    def __init__(self, settings: Settings) -> None:
        self._device = choose_device(settings.device)
        weights = load_weights(settings.weights or shipped_weights("cinet"), "cinet")
        self._symbols, self._characters = weights.about["symbols"], weights.about["characters"]
        self._size = weights.preset.size
        self._network = Cinet(weights.preset, len(self._symbols), len(weights.about["styles"]))
        self._network.load_state_dict(weights.tensors)
        fold_batch_norms(self._network.eval())
        self._device.host(self._network)
        self._guides = Guides(settings.guide_font, self._size)
        font = self._guides.own_font
        self.about: dict[str, Any] = {
            "model": "cinet",
            "weights_sha256": weights.sha256,
            "device": str(self._device),
            "settings": {"preset": weights.preset.name, "views": VIEWS, "guide_font": font.name if font else None},
        }

    def restore(self, requests: Sequence[Request]) -> list[Candidate]:
        with torch.inference_mode(), self._device.autocast():
            return [self._restore(request) for request in requests]

    def _restore(self, request: Request) -> Candidate:
        crop = request.crop
        framing = Framing.of(crop, light_strokes=request.light_strokes)
        provenance = self.about | {"seed": request.seed}
        guesses: tuple[tuple[str, float], ...] = ()
        strokes, notice = np.zeros((self._size, self._size), np.float32), None
        if request.character is None:
            framing = framing._replace(box=crop.box)  # It holds no character, and only gives the scale.
        else:
            views = Views(request.seed, self._device.place)
            looks = views.look(self._tensor(framing.tiles(2 * self._size)))
            seen = self._network.see(looks)
            if not (reading := request.reading):
                guesses = self._guess(seen)
                reading = guesses[0][0] if guesses[0][1] >= SURE_ENOUGH else None
            guides = self._guides.of(reading, request) if reading else []
            if reading and not guides:
                notice = f"no font has a glyph for {reading}, so it was restored without a guide"
            strokes = ridges(self._draw(looks, seen, views, reading, guides))
            provenance |= {
                "box": list(crop.box_on_page),
                "reading": reading,
                "reading_from": "user" if request.reading else "model",
                "guides": [guide.source for guide in guides],
            }
        patch = composite(crop.pixels, crop.damage, request.area, framing.frame, strokes, framing.levels, request.seed)
        return Candidate(patch.moved(crop.region.x0, crop.region.y0), request.character, provenance, guesses, notice)

    def _guess(self, seen: Seen) -> tuple[tuple[str, float], ...]:
        with torch.autocast(self._device.place.type, enabled=False):
            likely = (seen.structure @ self._embeddings.T).softmax(1).mean(0).topk(min(GUESSES, len(self._characters)))
        ranked = zip(likely.indices.tolist(), likely.values.tolist(), strict=True)
        return tuple((self._characters[index], round(probability, 4)) for index, probability in ranked)

    @cached_property
    def _embeddings(self) -> Tensor:
        return self._read(self._characters).embedding

    def _read(self, readings: Sequence[str]) -> Reading:
        tokens, places = ids.encode(readings, self._symbols)
        longest = (tokens != ids.PADDING).sum(1).max()
        return self._network.read(self._tensor(tokens[:, :longest]), self._tensor(places[:, :longest]))

    def _draw(self, looks: Tensor, seen: Seen, views: Views, reading: str | None, guides: list[Guide]) -> Plane:
        """How likely each pixel of the frame is to be stroke."""
        guides = guides or [Guide(np.zeros((self._size, self._size), np.float32), GuideKind.NONE, {})]
        view, guide = self._tensor(np.indices((VIEWS, len(guides))).reshape(2, -1))
        given = Reading(*(part.expand(len(view), *part.shape[1:]) for part in self._read([reading or ids.UNREAD])))
        seen = Seen([level[view] for level in seen.levels], seen.image[view], seen.structure[view], seen.style[view])
        tiles, kinds = self._tensor([g.tile for g in guides]), self._tensor([g.kind for g in guides])
        logits = self._network.draw(looks[view], seen, given, tiles[guide, None], kinds[guide]).strokes[0]
        each = views.merge(logits.sigmoid().view(VIEWS, len(guides), self._size, self._size), 3 * self._size)
        weights = [GUIDE_WEIGHTS[g.kind] for g in guides]
        return np.asarray(np.average(each.cpu().numpy(), 0, weights), np.float32)

    def _tensor(self, values: Any) -> Tensor:
        return torch.from_numpy(np.asarray(values)).to(self._device.place)


def ridges(likelihood: Plane) -> Plane:
    """From how likely each pixel is to be stroke, to strokes.

    A thin stroke whose place is in doubt is a low crest, and two strokes close together are one high plateau.
    A plain cut at one half would lose the first and merge the second; measured against its surroundings, each is kept.
    """
    about = cv2.GaussianBlur(likelihood, (0, 0), RIDGE_WIDTH * len(likelihood))
    return np.asarray(likelihood + RIDGE_GAIN * (likelihood - about) + RIDGE_LIFT, np.float32)
