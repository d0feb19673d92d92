"""Which weights read a page."""

from taben.engine.networks.weights import Weights, load_weights
from taben.engine.restoring.values import Settings
from taben.resources import shipped_weights


def reading_weights(settings: Settings, model: str) -> Weights:
    """The user's, if their folder has that model's."""
    own = settings.reading_weights and settings.reading_weights / f"{model}.safetensors"
    return load_weights(own if own and own.exists() else shipped_weights(model), model)
