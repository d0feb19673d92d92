"""Weight files: fp16 safetensors that say what they are and how they were trained."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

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
    """Of the file. Empty for tensors that have been changed since."""

    @property
    def preset(self) -> Preset:
        return PRESETS[self.about["preset"]]


_HELD = WeakValueDictionary[str, Weights]()


def save_weights(path: Path, tensors: Mapping[str, Tensor], about: Mapping[str, Any]) -> None:
    halved = {name: (t.half() if t.is_floating_point() else t).cpu().contiguous() for name, t in tensors.items()}
    write_atomically(path, safetensors.torch.save(halved, {"taben": json.dumps(about, ensure_ascii=False)}))


def load_weights(path: Path, *models: str) -> Weights:
    """The file must hold one of `models`."""
    sha256 = hashlib.sha256(data := read_bytes(path)).hexdigest()
    weights = _HELD[sha256] = _HELD.get(sha256) or _parsed(path, data, sha256)
    if weights.about["model"] not in models:
        raise TabenError(f"{path}: holds weights for {weights.about['model']}, not {models[0]}")
    return weights


def _parsed(path: Path, data: bytes, sha256: str) -> Weights:
    try:
        tensors = safetensors.torch.load(data)
        with safetensors.safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})["taben"])
    except (safetensors.SafetensorError, KeyError) as error:
        raise TabenError(f"{path}: not a Taben weights file") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise TabenError(f"{path}: the weights hold NaN or infinity")
    return Weights(tensors, about, sha256)
