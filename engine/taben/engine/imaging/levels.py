"""The tones of ground and stroke, which put every rubbing on one scale."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from taben.engine.imaging.geometry import Plane


@dataclass(frozen=True)
class Levels:
    """The mean tone of the ground and of the strokes. Strokes may be the darker."""

    ground: float
    stroke: float

    @classmethod
    def of(cls, tones: Plane, *, light_strokes: bool = True) -> Self:
        """Part `tones` in two by Otsu's method."""
        low, high = float(tones.min()), float(tones.max())
        if high > low:
            scaled = ((tones - low) * (255 / (high - low))).astype(np.uint8).reshape(-1, 1)
            light = cv2.threshold(scaled, 0, 1, cv2.THRESH_OTSU)[1].reshape(tones.shape) > 0
            low, high = float(tones[~light].mean()), float(tones[light].mean())
        return cls(low, high) if light_strokes else cls(high, low)

    @property
    def contrast(self) -> float:
        return abs(self.stroke - self.ground)

    def normalise(self, tones: Plane) -> Plane:
        """Ground at 0 and strokes at 1, so that a stroke's edge lies at one half."""
        scaled = (tones - self.ground) / ((self.stroke - self.ground) or 1.0)
        return np.clip(scaled, -0.5, 1.5).astype(np.float32)
