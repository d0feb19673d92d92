"""What restorers that draw a known character share: frame it, choose its guides, and paint what the network draws."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from taben.engine.imaging.composite import composite
from taben.engine.imaging.geometry import Box, Plane
from taben.engine.imaging.strokes import ridges
from taben.engine.networks.device import choose_device
from taben.engine.networks.guidance import GuideKind
from taben.engine.networks.views import VIEWS, Views
from taben.engine.networks.weights import load_weights
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.guides import Guide, Guides, voted
from taben.engine.restoring.values import SURE, Candidate, Request, Settings
from taben.resources import shipped_weights

RIDGE_GAIN, RIDGE_WIDTH, RIDGE_LIFT = 2.0, 3 / 64, 0.04
"""For `ridges`. The width is a share of the frame."""
FEW_GUIDES = 3

type Guesses = tuple[tuple[str, float], ...]


class GuidedRestorer(ABC):
    model: ClassVar[str]

    def __init__(self, settings: Settings) -> None:
        self._device = choose_device(settings.device)
        self._weights = load_weights(settings.weights or shipped_weights(self.model), self.model)
        self._size = self._weights.preset.size
        self._guides = Guides(settings.guide_font, self._size)
        font = self._guides.own_font
        self.about: dict[str, Any] = {
            "model": self.model,
            "weights_sha256": self._weights.sha256,
            "device": str(self._device),
            "settings": {"preset": self._weights.preset.name, "views": VIEWS, "guide_font": font and font.name},
        }

    @torch.inference_mode()
    def restore(self, requests: Sequence[Request]) -> list[Candidate]:
        with self._device.autocast():
            return [self._restore(request) for request in requests]

    def samples(self, requests: Sequence[Request], most: int = 1) -> list[list[Candidate]]:
        return [[candidate] for candidate in self.restore(requests)]

    @torch.inference_mode()
    def redraw(self, request: Request) -> tuple[Box, Plane]:
        framing = Framing.of(request.crop, light_strokes=request.light_strokes)
        with self._device.autocast():
            return framing.frame_on_page, self._strokes(framing, request, request.reading)[0]

    @abstractmethod
    def _draw(self, framing: Framing, views: Views, reading: str | None, guides: Tensor, kinds: Tensor) -> Tensor:
        """(VIEWS, n, size, size): how likely each pixel is to be stroke, with `guides` of that shape."""

    def _guess(self, framing: Framing, views: Views) -> Guesses:
        """What the character may be, if the model can tell by itself."""
        return ()

    def _restore(self, request: Request) -> Candidate:
        crop = request.crop
        framing = Framing.of(crop, light_strokes=request.light_strokes)
        provenance = self.about | {"seed": request.seed}
        guesses: Guesses = ()
        strokes, notice = np.zeros((self._size, self._size), np.float32), None
        if request.character is None:
            framing = framing._replace(box=crop.box)  # It holds no character, and only gives the scale.
        else:
            if not (reading := request.reading) and not request.read:
                guesses = self._guess(framing, Views(request.seed, self._device.place))
                reading = next((guess for guess, probability in guesses if probability >= SURE), None)
            strokes, guides = self._strokes(framing, request, reading)
            if reading and not guides:
                notice = f"no font has a glyph for {reading}, so it was restored without a guide"
            provenance |= {
                "box": list(crop.box_on_page),
                "reading": reading,
                "reading_from": "user" if request.reading and not request.read else "model",
                "guides": [guide.source for guide in guides],
            }
        patch = composite(crop.pixels, crop.damage, request.area, framing.frame, strokes, framing.levels, request.seed)
        return Candidate(patch.moved(crop.region.x0, crop.region.y0), request.character, provenance, guesses, notice)

    def _strokes(self, framing: Framing, request: Request, reading: str | None) -> tuple[Plane, list[Guide]]:
        """What the drawings with each guide, in each view, agree on."""
        views = Views(request.seed, self._device.place)
        guides = self._guides.of(reading, request, framing) if reading else []
        used = guides or [Guide(np.zeros((self._size, self._size), np.float32), GuideKind.NONE, {})]
        tiles, kinds, weights = (
            self._tensor(np.array([getattr(guide, part) for guide in used])[_dealt(len(used))])
            for part in ("tile", "kind", "weight")
        )
        shares = (weights * VIEWS / weights.sum()).float()[..., None, None]
        drawn = (shares * self._draw(framing, views, reading, tiles, kinds)).sum(1, keepdim=True)
        likelihood = voted(views.merge(drawn, 3 * self._size)[0].cpu().numpy(), used)
        return ridges(likelihood, RIDGE_WIDTH * len(likelihood), RIDGE_GAIN, RIDGE_LIFT), guides

    def _looks(self, framing: Framing, views: Views) -> Tensor:
        """(VIEWS, 3, size, size) evidence."""
        return views.look(self._tensor(framing.tiles(2 * self._size)))

    def _tensor(self, values: Any) -> Tensor:
        return torch.from_numpy(np.asarray(values)).to(self._device.place)


def _dealt(guides: int) -> NDArray[np.int64]:
    """(VIEWS, n): which guides each view draws with. A few are drawn in every view, and more are shared out."""
    if guides <= FEW_GUIDES:
        return np.tile(np.arange(guides), (VIEWS, 1))
    return np.resize(np.arange(guides), (-(-guides // VIEWS), VIEWS)).T
