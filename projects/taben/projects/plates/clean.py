"""The clean plate: every character redrawn, with nothing of the stone's surface, as pixels or as outlines."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np
lazy from lxml import etree
lazy from lxml.builder import ElementMaker

from taben.engine.imaging.encode import GENERATED
from taben.engine.imaging.geometry import Box, Plane, cut, resize
from taben.engine.imaging.scan import Scan
from taben.engine.progress import advance
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Request

SVG = "http://www.w3.org/2000/svg"
TRACED_AT, TOLERANCE = 384, 0.7

type Redraw = Callable[[Request], tuple[Box, Plane]]


def clean_plate(scan: Scan, page: Page, redraw: Redraw, seed: int = 0) -> Scan:
    """White on black."""
    plate = np.zeros((*page.damage.shape, 1), np.uint8)
    for _, frame, strokes in _redrawn(page, redraw, seed):
        shown = frame & Box.of(plate)
        plate[shown.slices][resize(strokes, frame.width, frame.height)[shown.within(frame).slices] > 0.5] = 255
    return replace(scan, pixels=plate, profile=None)


def outlines(page: Page, redraw: Redraw, caption: str, millimetres: tuple[float, float]) -> bytes:
    """SVG, with a path for each character."""
    svg, paths = ElementMaker(namespace=SVG, nsmap={None: SVG}), []
    for reading, frame, strokes in _redrawn(page, redraw, 0):
        shape = (resize(strokes, TRACED_AT, TRACED_AT) > 0.5).astype(np.uint8)
        rings = (
            cv2.approxPolyDP(ring, TOLERANCE, True)[:, 0]
            for ring in cv2.findContours(shape, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        )
        placed = ((ring + 0.5) * (frame.width, frame.height) / TRACED_AT + frame[:2] for ring in rings if len(ring) > 2)
        course = "".join(f"M{' '.join(f'{x:.1f},{y:.1f}' for x, y in ring)}Z" for ring in placed)
        paths.append(svg.path(*[svg.title(reading)] if reading else [], d=course))
    height, width = page.damage.shape
    size = {"width": f"{millimetres[0]:.2f}mm", "height": f"{millimetres[1]:.2f}mm", "viewBox": f"0 0 {width} {height}"}
    root = svg.svg(
        size, svg.title(caption), svg.metadata(etree.fromstring(GENERATED)), svg.g({"fill-rule": "evenodd"}, *paths)
    )
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _redrawn(page: Page, redraw: Redraw, seed: int) -> Iterator[tuple[str | None, Box, Plane]]:
    """A damaged character with no likely reading keeps only its surviving strokes."""
    for number, (key, character) in enumerate(page.characters.items()):
        advance("Redrawing", number / len(page.characters))
        frame, strokes = redraw(request := page.portrait(key, seed))
        own = np.zeros((frame.height, frame.width), bool)
        own[(character.box.grown(character.box.side // 25) & frame).within(frame).slices] = True
        if not request.reading:
            own &= ~cut(page.damage, frame)
        yield request.reading, frame, strokes * (resize(own, len(strokes), len(strokes)) > 0.5)
