"""The stone's own characters, searched by shape: python -m benchmarks.evidence.concordance BENCH

One instance of a repeated character is traced with an even brush, askew, and the others are sought.
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.evidence.pages import labelled_pages
from taben.engine.evidence.concordance import Instance, instances, like_shape, of_character
from taben.engine.evidence.warps import blurred, widened
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.geometry import Box, Mask, resize, without_pits
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.tone import grey
from taben.engine.reading.values import Transcript


def traced(instance: Instance, random: np.random.Generator) -> Mask:
    tones = blurred(resize(grey(instance.picture), 128, 128), 1.5)
    depth = cv2.distanceTransform(
        without_pits(Levels.of(tones).normalise(tones) > 0.5, 40).view(np.uint8), cv2.DIST_L2, 5
    )
    middles = (depth > 0) & (depth >= cv2.dilate(depth, np.ones((3, 3))) - 0.6)
    askew = np.eye(2, 3) + random.normal(0, 0.06, (2, 3)) + [[0, 0, 32], [0, 0, 32]]
    strokes = cv2.warpAffine(widened(middles, 3).view(np.uint8), askew, (192, 192)) > 0
    return np.asarray(strokes[Box.around(strokes).slices])


def main(bench: Path) -> None:
    random, figures = np.random.default_rng(0), defaultdict[str, list[float]](list)
    for labelled in labelled_pages(bench):
        transcript = Transcript.given(labelled.lines, [], np.zeros_like(labelled.mask))
        found = list(instances(Witness(labelled.name, labelled.intact, transcript)))
        for instance in found:
            others = [other for other in found if other is not instance]
            if wanted := {other.character for other in of_character(others, instance.reading or "□")}:
                ranked = [other.character for other, _ in like_shape(others, traced(instance, random))]
                figures["by shape, first"].append(ranked[0] in wanted)
                figures["by shape, in five"].append(bool(wanted.intersection(ranked[:5])))
    for name, values in figures.items():
        print(f"{name}: {np.mean(values):.3f} of {len(values)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
