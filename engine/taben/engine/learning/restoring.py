"""Teaching CINet to draw in a hand: sound characters are damaged, and it practises on them."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.cinet.network import Cinet, Reading
from taben.engine.learning.adapters import attach, kept
from taben.engine.learning.hand import Part
from taben.engine.learning.lessons import Lesson, harmed
from taben.engine.learning.values import Outcome
from taben.engine.networks.device import Device
from taben.engine.networks.guidance import GuideKind
from taben.engine.networks.weights import Weights
from taben.engine.progress import advance
from taben.engine.restoring.guides import Guides
from taben.engine.text import ids
from taben.engine.training.carving import distort
from taben.engine.training.fields import Canvas, overlap, step

TAUGHT = ("compare_", "fuse_", "bend_", "guide_16", "guide_32")
"""The inpainting branch. What the network sees in the traces stays as it is."""
BATCH, PASSES, MOST_STEPS, RATE = 12, 30, 240, 1e-2
HELD_ASIDE, MOST_HELD, TRIALS, FEWEST_SOUND = 0.2, 48, 144, 10
LEAST_GAIN = 0.003


def taught(
    lessons: Sequence[Lesson], weights: Weights, device: Device, guides: Guides, seconds: float
) -> tuple[Part, Outcome]:
    """`lessons` are in random order. Practice ends early, but still cools down, if `seconds` would not suffice."""
    sound = [lesson for lesson in lessons if lesson.sound and guides.of_fonts(lesson.reading)]
    if len(sound) < FEWEST_SOUND:
        return {}, Outcome(0, 0, 0, False)
    school, held = _School(sound, weights, device, guides), min(MOST_HELD, max(4, round(HELD_ASIDE * len(sound))))
    trials = [school.exercise(rows, held) for rows in torch.split(torch.arange(min(TRIALS, 6 * held)) % held, BATCH)]
    before = school.marks(trials)
    adapters = attach(school.network, TAUGHT)
    optimiser = torch.optim.Adam([p for adapter in adapters.values() for p in adapter.parameters()], betas=(0.8, 0.99))
    steps, started = min(MOST_STEPS, PASSES * (len(sound) - held) // BATCH), time.monotonic()
    for number in range(steps):
        if (share := max(number / steps, (time.monotonic() - started) / seconds)) >= 1:
            break
        advance("Learning to restore", share)
        optimiser.param_groups[0]["lr"] = RATE * min((number + 1) / 8, 1 - share)
        optimiser.zero_grad()
        school.loss(school.exercise(torch.randint(held, len(sound), (BATCH,)), held)).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    gains = school.marks(trials) - before
    better = bool(gains.mean() > LEAST_GAIN)
    return kept(adapters), Outcome(before.mean().item(), (before + gains).mean().item(), len(before), better)


type _Exercise = tuple[Tensor, Tensor, Tensor, Tensor, Tensor]
"""Which lessons, their evidence, guides and kinds of guide, and the true strokes."""


class _School:
    def __init__(self, lessons: Sequence[Lesson], weights: Weights, device: Device, guides: Guides) -> None:
        self._device, self._size, symbols = device, weights.preset.size, weights.about["symbols"]
        self.network = Cinet(weights.preset, len(symbols), len(weights.about["styles"])).eval()
        self.network.load_state_dict(weights.tensors)
        device.host(self.network)
        readings = [lesson.reading for lesson in lessons]
        self._tones = torch.stack([lesson.tiles[:2].sum(0, keepdim=True) for lesson in lessons]).to(device.place)
        fonts = np.array([[found[0].tile, found[-1].tile] for found in map(guides.of_fonts, readings)])
        self._fonts = torch.from_numpy(fonts).to(device.place)
        self._twins = torch.from_numpy(np.equal.outer(readings, readings)).fill_diagonal_(False)
        with torch.no_grad():
            self._readings = self.network.read(
                *(torch.from_numpy(a).to(device.place) for a in ids.encode(readings, symbols))
            )

    def exercise(self, rows: Tensor, held: int) -> _Exercise:
        """Half of those that have a twin are guided by it, though never by one of the first `held`."""
        canvas = Canvas(len(rows), self._size, self._size, self._size, self._device.place)
        placed = distort(self._tones[rows], Canvas.of(self._tones[rows]), canvas.uniform(0.2, 0.6))
        tones = functional.interpolate(placed, self._size, mode="area")
        luck, twin = (self._twins[rows, held:] * torch.rand(len(rows), len(self._twins) - held)).max(1)
        own = ((luck > 0) & (torch.rand(len(rows)) < 0.5)).to(canvas.device)
        guide = torch.where(
            own.view(-1, 1, 1, 1),
            functional.interpolate(self._tones[held + twin], self._size, mode="area").clamp(0, 1),
            self._fonts[rows, torch.randint(2, rows.shape)][:, None],
        )
        return rows, harmed(tones), guide, torch.where(own, GuideKind.SAME_HAND, GuideKind.FONT), step(tones - 0.5, 3.0)

    def loss(self, exercise: _Exercise) -> Tensor:
        logits, mask, truth = self._drawn(exercise), exercise[1][:, 2:], exercise[-1]
        error = functional.binary_cross_entropy_with_logits(logits, truth, 0.1 + mask) / (0.1 + mask).mean()
        return 2 * error + 1 - overlap(logits.sigmoid(), truth, mask).mean()

    @torch.no_grad()
    def marks(self, exercises: Sequence[_Exercise]) -> Tensor:
        def marked(number: int, exercise: _Exercise) -> Tensor:
            advance("Trying the restorer", number / len(exercises))
            drawn, truth, mask = self._drawn(exercise).sigmoid(), exercise[-1], exercise[1][:, 2:]
            return overlap(*((plane > 0.5).float() for plane in (drawn, truth, mask)))

        return torch.cat([marked(*numbered) for numbered in enumerate(exercises)])

    def _drawn(self, exercise: _Exercise) -> Tensor:
        rows, evidence, guide, kind, _ = exercise
        with self._device.autocast():
            reading = Reading(*(part[rows] for part in self._readings))
            return self.network.draw(evidence, self.network.see(evidence), reading, guide, kind).strokes[0]
