"""What a drag on the canvas is making, in the scan's coordinates."""

from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF

from taben.engine.imaging.geometry import Box, Mask

BRUSH_SIZE = 24
"""In screen pixels, so that zooming in gives a finer brush."""


class Tool(Enum):
    PAN = auto()
    BOX = auto()
    BRUSH = auto()
    ERASER = auto()


@dataclass
class Drag:
    tool: Tool
    width: int
    """Of the brush."""
    points: list[QPointF] = field(default_factory=list)

    @property
    def box(self) -> Box:
        """Between the first point and the last."""
        rect = QRectF(self.points[0], self.points[-1]).normalized()
        return Box(round(rect.left()), round(rect.top()), round(rect.right()), round(rect.bottom()))

    def brushed(self, page: Box) -> tuple[Box, Mask] | None:
        """The pixels of `page` under the brush, if there are any."""
        points = np.array([(point.x(), point.y()) for point in self.points]).astype(np.int32)
        box = Box(*points.min(0).tolist(), *(points.max(0) + 1).tolist()).grown(self.width // 2 + 1) & page
        if box.empty:
            return None
        marks = np.zeros((box.height, box.width), np.uint8)
        path = (points - (box.x0, box.y0)).tolist()
        for start, end in pairwise([path[0], *path]):
            cv2.line(marks, start, end, (1,), self.width)
        return box, marks > 0


def rect(box: Box) -> QRectF:
    return QRectF(box.x0, box.y0, box.width, box.height)
