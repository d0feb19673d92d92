"""An upright image with its resolution and profile, and the limits on its size."""

from dataclasses import dataclass

from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Pixels

MOST_PIXELS = 2_500_000_000
MM_PER_INCH = 25.4
POINTS_PER_INCH = 72


@dataclass(frozen=True)
class Scan:
    pixels: Pixels
    dpi: tuple[float, float] | None = None
    profile: bytes | None = None


def check_size(name: str, width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise TabenError(f"{name}: {width:,} × {height:,} is over the limit of {MOST_PIXELS // 10**6:,} megapixels")


def colours(pixels: Pixels) -> Pixels:
    """A view without the alpha channel."""
    return pixels[..., : 1 if pixels.shape[2] < 3 else 3]
