"""The one training loop: time-boxed, seeded and resumable."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from taben.engine.errors import TabenError
from taben.engine.files import write_atomically
from taben.engine.networks.device import Device
from taben.engine.networks.weights import save_weights
from taben.engine.training.muon import Muon
from taben.engine.training.recipe import Recipe

WARM_UP_STEPS = 100
COOLING_SHARE = 0.6
"""The learning rate falls in a straight line over this last share of the time box."""
REVIEW_SECONDS = 180
LONGEST_STEP = 30
"""Seconds. A step that seems longer was compiling, or the computer slept."""
SHEET_COLUMNS = 20


@dataclass
class Run:
    seed: int
    steps: int = 0
    samples: int = 0
    seconds: float = 0.0
    figures: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Progress:
    run: Run
    loss: float
    reviewed: bool
    """This step was followed by validation and a checkpoint."""
    sheet: NDArray[np.uint8] | None
    """Samples from that validation, if the model has pictures to show."""


def weights_path(folder: Path, model: str) -> Path:
    return folder / f"{model}.safetensors"


def checkpoint_path(folder: Path, model: str) -> Path:
    return folder / f"{model}-checkpoint.safetensors"


class Trainer:
    """Trains in `folder`, going on from its checkpoint where it has one."""

    def __init__(self, recipe: Recipe, folder: Path, device: Device, seed: int) -> None:
        self.recipe, self.device, self.run = recipe, device, Run(seed)
        self.weights_path = weights_path(folder, recipe.model)
        self._checkpoint_path = checkpoint_path(folder, recipe.model)
        self.network = recipe.network
        device.host(self.network)
        hidden = [
            module.weight
            for module in self.network.modules()
            if isinstance(module, nn.Conv2d | nn.Linear)
            and module.weight.requires_grad
            and min(module.weight.shape[:2]) > 8
        ]
        rest = [p for p in self.network.parameters() if p.requires_grad and not any(p is weight for weight in hidden)]
        self._optimisers = (
            Muon(hidden, device.precision),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
        )
        self._earlier_runs = list(recipe.start.about["runs"]) if recipe.start else []
        if self._checkpoint_path.exists():
            self._earlier_runs.pop()  # The last is this one.
            self._resume()

    def train(self, minutes: float, *, compiled: bool = False) -> Iterator[Progress]:
        """Train until the run has had `minutes` in all, yielding after each step."""
        loss_of = torch.compile(self.recipe.loss, dynamic=False) if compiled else self.recipe.loss
        run, box, reviewed = self.run, 60 * minutes, self.run.seconds
        while run.seconds < box:
            started = time.monotonic()
            # Seeding each step lets a resumed run see the batches that an unbroken one would have.
            torch.manual_seed(int(np.random.SeedSequence([run.seed, run.steps]).generate_state(1)[0]))
            batch = self.recipe.batch(self.recipe.batch_size)
            self.network.train()
            with self.device.autocast():
                loss = loss_of(batch)
            if not loss.isfinite():
                raise TabenError(
                    f"training gave a loss of {loss.item()} at step {run.steps}; the last checkpoint is kept"
                )
            loss.backward()  # type: ignore[no-untyped-call]
            self._descend(min((run.steps + 1) / WARM_UP_STEPS, (1 - run.seconds / box) / COOLING_SHARE + 0.01, 1))
            run.steps, run.samples = run.steps + 1, run.samples + self.recipe.batch_size
            run.seconds += min(time.monotonic() - started, LONGEST_STEP)
            sheet = None
            if due := run.seconds >= min(reviewed + REVIEW_SECONDS, box):
                reviewed, sheet = run.seconds, self._review()
                self.save()
            yield Progress(run, loss.item(), due, sheet)

    def save(self) -> None:
        about = {"model": self.recipe.model, "preset": self.recipe.preset.name} | self.recipe.vocabularies()
        settings = {
            "model": self.recipe.model,
            "batch_size": self.recipe.batch_size,
            "learning_rate": self.recipe.learning_rate,
        }
        settings |= {"device": str(self.device)} | self.recipe.material()
        save_weights(
            self.weights_path,
            self.network.state_dict(),
            about | {"runs": [*self._earlier_runs, asdict(self.run) | settings]},
        )
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
        exact = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        write_atomically(self._checkpoint_path, safetensors.torch.save(exact, {"run": json.dumps(asdict(self.run))}))

    def _resume(self) -> None:
        with safetensors.safe_open(self._checkpoint_path, "pt") as file:
            self.run = Run(**json.loads(file.metadata()["run"]))
        tensors = safetensors.torch.load_file(self._checkpoint_path)
        try:
            self.network.load_state_dict(_under("network", tensors))
        except RuntimeError as error:
            raise TabenError(
                f"{self._checkpoint_path}: this run began on another pack; choose another --out"
            ) from error
        for number, optimiser in enumerate(self._optimisers):
            saved: dict[str, Any] = optimiser.state_dict()
            for index, weight in enumerate(optimiser.param_groups[0]["params"]):
                if state := _under(f"{number}/{index}", tensors):
                    # Fused AdamW needs its state laid out in memory as the weight is.
                    saved["state"][index] = {
                        k: torch.empty_like(weight).copy_(t) if t.ndim else t for k, t in state.items()
                    }
            optimiser.load_state_dict(saved)

    def _descend(self, rate: float) -> None:
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate * self.recipe.learning_rate
            optimiser.step()
            optimiser.zero_grad()

    @torch.no_grad()
    def _review(self) -> NDArray[np.uint8] | None:
        torch.manual_seed(0)
        batch = self.recipe.batch(self.recipe.validation_size, validation=True)
        self.network.eval()
        with self.device.autocast():
            figures, rows = self.recipe.review(batch)
        self.run.figures = {name: round(value, 4) for name, value in figures.items() if not math.isnan(value)}
        if not rows:
            return None
        sheet = torch.cat([torch.cat(list(row[:SHEET_COLUMNS, 0].float()), 1) for row in rows])
        return (30 + 200 * sheet).clamp(0, 255).byte().cpu().numpy()


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name.removeprefix(f"{prefix}/"): tensor for name, tensor in tensors.items() if name.startswith(f"{prefix}/")
    }
