"""The figures of an evaluation. The command lists them, so this imports nothing heavy."""

from enum import StrEnum


class Figure(StrEnum):
    PSNR = "psnr"
    SSIM = "ssim"
    LPIPS = "lpips"
    FID = "fid"
    STROKE_IOU = "stroke-iou"
    STYLE = "style"
    TOP_1 = "top-1"
    TOP_5 = "top-5"
    MACRO = "macro"
    NED = "1-ned"

    @property
    def heading(self) -> str:
        """LPIPS and FID name their backbones, because figures from different ones cannot be compared."""
        named = {
            Figure.LPIPS: "LPIPS (VGG)",
            Figure.FID: "FID (torchvision)",
            Figure.STROKE_IOU: "stroke IoU",
            Figure.STYLE: "style score",
            Figure.NED: "1−NED",
        }
        return named.get(self, self.upper() if self in {Figure.PSNR, Figure.SSIM} else self.value)

    def shown(self, value: float) -> str:
        return f"{value:.2f}" if self in {Figure.PSNR, Figure.FID} else f"{value:.4f}"


type Scores = dict[Figure, float]

OF_CHARACTERS = frozenset({Figure.STYLE, Figure.TOP_1, Figure.TOP_5, Figure.MACRO})
"""Those that need each character's box."""
