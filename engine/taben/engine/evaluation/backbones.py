"""The pretrained networks that LPIPS and FID need. They are not shipped, and are fetched only on request."""

import hashlib
from pathlib import Path
from typing import NamedTuple

lazy import huggingface_hub

from taben.engine.errors import TabenError
from taben.engine.evaluation.figures import Figure
from taben.engine.files import naming

FILE = "model.safetensors"


class Backbone(NamedTuple):
    """torchvision's ImageNet weights, as timm publishes them on the Hugging Face Hub."""

    name: str
    revision: str
    sha256: str
    megabytes: int

    @property
    def repository(self) -> str:
        return f"timm/{self.name}"

    def found(self, folder: Path | None) -> Path | None:
        """In `folder`, or else in the hub's cache on this computer."""
        if folder:
            return path if (path := folder / self.name / FILE).is_file() else None
        cached = huggingface_hub.try_to_load_from_cache(self.repository, FILE, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def download(self, folder: Path | None) -> Path:
        into = folder and folder / self.name
        try:
            return Path(huggingface_hub.hf_hub_download(self.repository, FILE, revision=self.revision, local_dir=into))
        except Exception as error:  # It raises its own errors, its HTTP client's and the system's.
            raise TabenError(f"{self.repository} could not be fetched: {' '.join(str(error).split())}") from error

    def checked(self, path: Path) -> Path:
        """Other weights would give other figures under the same name."""
        with naming(path), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise TabenError(f"{path}: is not the {FILE} of {self.repository}; delete it, and give --download")
        return path


BACKBONES = {
    Figure.LPIPS: Backbone(
        "vgg16.tv_in1k",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        553,
    ),
    Figure.FID: Backbone(
        "inception_v3.tv_in1k",
        "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
        "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
        96,
    ),
}
