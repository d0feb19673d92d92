"""The recogniser and CINet's structure branch as one reader. They were trained apart, so they err differently.

An embedding is the one's followed by the other's, and so a product of two is the sum of both logits.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import batched

import numpy as np

from taben.engine.cinet.structure import Structure
from taben.engine.encoders.recogniser import Recogniser
from taben.engine.imaging.geometry import Plane
from taben.engine.restoring.framing import Framing

AT_ONCE = 64


class Panel:
    def __init__(self, recogniser: Recogniser, structure: Structure) -> None:
        self._both, self._structure = (recogniser.lexicon, structure.lexicon), structure
        self.characters = recogniser.lexicon.characters

    @cached_property
    def embeddings(self) -> Plane:
        return np.hstack([lexicon.kept(self.characters) for lexicon in self._both])

    def embed(self, readings: Sequence[str]) -> Plane:
        return np.hstack([lexicon.embed(readings) for lexicon in self._both])

    def first_opinion(self, seen: Plane) -> Plane:
        """What the recogniser has `seen`, (n, its width), with no say for the other."""
        return np.pad(seen, ((0, 0), (0, self.embeddings.shape[1] - seen.shape[1])))

    def second_opinion(self, first: Plane, framings: Iterable[Framing]) -> Plane:
        """The `first` opinions, with an equal say for what the other sees in `framings`."""
        tiles = batched((framing.tiles(self._structure.size) for framing in framings), AT_ONCE, strict=False)
        second = np.concatenate([self._structure.see(np.array(some)) for some in tiles])
        return np.hstack([first[:, : -second.shape[1]], second]) * np.float32(0.5)
