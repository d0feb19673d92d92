"""The device, weights and guide font that the user has chosen, for all the models at once."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from taben.engine.errors import TabenError
from taben.engine.restoring.values import Settings

MODELS = {"cinet": "CINet", "ciri": "CIRI", "orpaint": "Orpaint"}


@dataclass(frozen=True)
class Equipment:
    models: tuple[str, ...] = ("cinet",)
    """Those that restore."""
    device: str = "auto"
    weights: dict[str, Path] = field(default_factory=dict)
    """By model, where they are not the shipped ones."""
    guide_font: Path | None = None
    reading_weights: Path | None = None

    def of(self, model: str) -> Settings:
        return Settings(model, self.weights.get(model), self.device, self.guide_font, self.reading_weights)

    @property
    def for_reading(self) -> Settings:
        return Settings(device=self.device, reading_weights=self.reading_weights)

    def overridden(self, given: Settings) -> Equipment:
        """With the options of a command, as far as they differ from the defaults."""
        if given.model not in MODELS:
            raise TabenError(f"there is no model {given.model!r}; this release has: {', '.join(MODELS)}")
        return replace(
            self,
            models=self.models if given.model == Settings.model else (given.model,),
            device=self.device if given.device == Settings.device else given.device,
            weights=self.weights | ({given.model: given.weights} if given.weights else {}),
            guide_font=given.guide_font or self.guide_font,
            reading_weights=given.reading_weights or self.reading_weights,
        )
