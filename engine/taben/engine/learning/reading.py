"""Teaching the reader. Every character is held aside once, since fitting takes no time."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.encoders.recogniser import AT_ONCE, Recogniser
from taben.engine.imaging.geometry import Mask, Plane
from taben.engine.language.context import Context
from taben.engine.learning.hand import Part
from taben.engine.learning.lessons import Lesson, harmed
from taben.engine.learning.prototypes import fitted, moved
from taben.engine.learning.values import Outcome
from taben.engine.networks.views import VIEWS
from taben.engine.progress import advance
from taben.engine.reading.weighing import Spellings

FOLDS, HARMS = 5, 2


class Pupil(Recogniser):
    @torch.inference_mode()
    def taught(self, lessons: Sequence[Lesson], context: Context) -> tuple[Part, Outcome]:
        seen, readings = self._seen(lessons), [lesson.reading for lesson in lessons]
        expected, folds = self.embed(readings), np.arange(len(lessons)) % FOLDS
        new = "".join(sorted({reading for reading in readings if len(reading) == 1} - set(self.characters)))
        characters = self.characters + new
        everyone = np.concatenate([self.embeddings, self.embed(new)]) if new else self.embeddings
        plain = Spellings(characters, everyone)
        usual = context.usual(plain.words)
        truth = np.array([plain.numbered(reading)[0] if len(reading) == 1 else -1 for reading in readings])

        def right(spellings: Spellings, tried: Mask) -> int:
            return sum(
                int(((spellings.likelihoods(one[tried]) * usual).argmax(1) == truth[tried]).sum()) for one in seen
            )

        before = after = 0
        for fold in range(FOLDS):
            part = fitted(expected[folds != fold], seen[0, folds != fold])
            before += right(plain, folds == fold)
            after += right(Spellings(characters, moved(everyone, part)), folds == fold)
        trials = len(seen) * len(lessons)
        return fitted(expected, seen[0]), Outcome(before / trials, after / trials, trials, after > before)

    def _seen(self, lessons: Sequence[Lesson]) -> Plane:
        """(1 + HARMS, lessons, width): as each stands, and then under damage."""
        seen = []
        for number, some in enumerate(batched(lessons, AT_ONCE, strict=False)):
            advance("Learning to read", number * AT_ONCE / len(lessons))
            tiles = torch.stack([lesson.tiles for lesson in some]).to(self._device.place)
            tiles = functional.interpolate(tiles, 2 * self._size, mode="bilinear")
            whole = self._embedded(torch.cat([self._views.look(one) for one in tiles])).view(len(some), VIEWS, -1)
            tones = functional.avg_pool2d(tiles[:, :2].sum(1, keepdim=True), 2)
            seen.append(torch.stack([whole.mean(1), *(self._embedded(harmed(tones, n % 2)) for n in range(HARMS))]))
        return torch.cat(seen, 1).cpu().numpy()

    def _embedded(self, looks: Tensor) -> Tensor:
        with self._device.autocast():
            embedding: Tensor = self._network.glyph(looks).embedding
        return embedding
