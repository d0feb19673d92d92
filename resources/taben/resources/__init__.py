"""Files that ship with Taben: trained weights and a synthetic sample."""

from pathlib import Path

HERE = Path(__file__).parent
SAMPLE = HERE / "sample" / "sample.png"
SAMPLE_MASKS = HERE / "sample" / "masks"
SAMPLE_READINGS = HERE / "sample" / "readings"


def shipped_weights(model: str) -> Path:
    return HERE / "weights" / f"{model}.safetensors"
