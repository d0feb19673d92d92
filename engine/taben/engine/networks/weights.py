"""Weight files: fp16 safetensors that say what they are and how they were trained."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from taben.engine.errors import TabenError
from taben.engine.files import read_bytes, write_atomically
from taben.engine.networks.presets import PRESETS, Preset


@dataclass(frozen=True)
class Weights:
    tensors: dict[str, Tensor]
    about: dict[str, Any]
    """`model`, `preset`, the vocabularies that size the network, and `runs`: the training behind it."""
    sha256: str

    @property
    def preset(self) -> Preset:
        return PRESETS[self.about["preset"]]


def save_weights(path: Path, tensors: Mapping[str, Tensor], about: Mapping[str, Any]) -> None:
    halved = {name: (t.half() if t.is_floating_point() else t).cpu().contiguous() for name, t in tensors.items()}
    write_atomically(path, safetensors.torch.save(halved, {"taben": json.dumps(about, ensure_ascii=False)}))


def load_weights(path: Path, *models: str) -> Weights:
    """The file must hold one of `models`."""
    data = read_bytes(path)
    try:
        tensors = safetensors.torch.load(data)
        with safetensors.safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})["taben"])
    except (safetensors.SafetensorError, KeyError) as error:
        raise TabenError(f"{path}: not a Taben weights file") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise TabenError(f"{path}: the weights hold NaN or infinity")
    if about["model"] not in models:
        raise TabenError(f"{path}: holds weights for {about['model']}, not {models[0]}")
    return Weights(tensors, about, hashlib.sha256(data).hexdigest())
