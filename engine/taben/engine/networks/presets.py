"""Each network is one class; a preset gives its sizes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    name: str
    size: int
    """The side of a frame in pixels."""
    backbone: tuple[int, int, int, int]
    """Channels at the four levels, which are 32, 16, 8 and 4 cells wide in every preset."""
    resnet50: bool
    decoder: tuple[int, int, int, int]
    embedding: int
    ids_layers: int
    page: tuple[int, int, int, int]
    """Channels at the four levels of the page network and the GRM."""
    refiner: tuple[int, int, int, int]
    """And of the LRM."""
    block: int
    block_unit: int
    """The side of a block that the GRM sees, and of a character in it."""
    bones: tuple[int, int, int]
    """Channels at Orpaint's three levels."""
    window: int
    """The side of what Orpaint sees at once."""

    @property
    def tile(self) -> int:
        """Training tiles are larger than frames, so that distorting one does not blur it."""
        return self.size * 5 // 4


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "compact",
            64,
            (32, 64, 128, 192),
            False,
            (32, 64, 128, 128),
            128,
            2,
            (16, 32, 64, 96),
            (32, 64, 128, 192),
            96,
            42,
            (48, 96, 160),
            48,
        ),
        Preset(
            "large",
            128,
            (256, 512, 1024, 2048),
            True,
            (128, 192, 320, 512),
            512,
            6,
            (64, 128, 256, 384),
            (128, 256, 384, 512),
            288,
            70,
            (128, 256, 512),
            64,
        ),
    )
}
