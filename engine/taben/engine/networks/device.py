"""Where networks run, and at what precision."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from taben.engine.errors import TabenError

THREADS = torch.get_num_threads()


@dataclass(frozen=True)
class Device:
    place: torch.device
    precision: torch.dtype

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.place.type, torch.bfloat16, enabled=self.precision == torch.bfloat16)

    def host(self, network: torch.nn.Module) -> None:
        network.to(self.place, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def for_reading(self) -> Device:
        """In 8-bit integers where they are faster. They are exact enough to read with, but give no gradients."""
        slow = self.place.type == "cpu" and self.precision == torch.float32
        return Device(self.place, torch.int8) if slow and torch.cpu.get_capabilities().get("avx2") else self

    def __str__(self) -> str:
        return f"{self.place} {str(self.precision).removeprefix('torch.')}"


def share_cores(among: int) -> None:
    """Let networks in the calling thread use their share of the cores."""
    if torch.get_num_threads() != (share := max(1, THREADS // among)):
        torch.set_num_threads(share)


def choose_device(name: str = "auto") -> Device:
    """CUDA, else MPS, else the CPU, unless `name` says which.

    bfloat16 is used only where the hardware has it: emulated, it is many times slower than float32.
    float16 is never used, because it overflows to NaN.
    """
    usable = [f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    usable += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    wanted = {"auto": usable[0], "cuda": "cuda:0"}.get(name, name)
    if wanted not in usable:
        raise TabenError(f"device {name!r} is not available; this computer has: {', '.join(usable)}")
    device = torch.device(wanted)
    if device.type == "cuda":
        reduced = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        reduced = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return Device(device, torch.bfloat16 if reduced else torch.float32)
