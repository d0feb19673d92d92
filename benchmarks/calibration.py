"""Fit the two powers that calibrate readings: python benchmarks/calibration.py PACK TEXT_PACK [WEIGHTS_FOLDER]

Each real glyph that the pack holds out is put, sound or damaged, into a held-out passage that has its character.
Both readers see it, as they do a character that is damaged or in doubt.
The powers that make the true characters likeliest are `SHARPNESS` and `CONTEXT` in `reading/weighing.py`.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from taben.engine.cinet.structure import Structure
from taben.engine.encoders.recipe import EncodersRecipe
from taben.engine.language.context import Context
from taben.engine.language.recipe import HELD_OUT_EVERY, PASSAGE
from taben.engine.networks.device import choose_device
from taben.engine.networks.layers import evidence
from taben.engine.networks.weights import load_weights
from taben.engine.reading import weighing
from taben.engine.text.variants import fold
from taben.engine.training.pack import TextPack
from taben.resources import shipped_weights

SAMPLES = 2000


@torch.inference_mode()
def main(pack: Path, text_pack: Path, folder: Path | None = None) -> None:
    device = choose_device("cpu")
    encoders, language, cinet = (
        load_weights(folder / f"{model}.safetensors" if folder else shipped_weights(model), model)
        for model in ("encoders", "language", "cinet")
    )
    recipe, context = EncodersRecipe.open(encoders.preset, pack, encoders, device.place), Context(language, device)
    network, characters = recipe.network.eval(), "".join(recipe.synthesis.pack.characters)
    structure = Structure(cinet, device)
    embedded = [network.ids.embed(recipe.tokens, recipe.places).numpy(), structure.lexicon.embed(characters)]
    spellings = weighing.Spellings(characters, np.hstack(embedded))
    text = TextPack.load(text_pack)
    passages = text.text[: len(text.text) // PASSAGE * PASSAGE].reshape(-1, PASSAGE)[::HELD_OUT_EVERY]
    passages = np.append(spellings.numbered("".join(text.characters)), -1)[passages]

    torch.manual_seed(0)
    batch, random = recipe.batch(SAMPLES, validation=True), np.random.default_rng(0)
    rows = []
    looks = zip(batch["evidence"][:, None], evidence(batch["tones"], batch["damage"])[:, None], strict=True)
    for (first, second), character, hurt in zip(looks, batch["character"], batch["hurt"], strict=True):
        word = spellings.number[fold(characters[character])]
        if len(places := np.argwhere(passages == word)):
            passage, at = places[random.integers(len(places))].tolist()
            beliefs = np.zeros((PASSAGE, len(spellings.words) + 1), np.float32)
            beliefs[np.arange(PASSAGE), passages[passage]] = random.random(PASSAGE) > 0.15
            with device.autocast():
                seen = np.append(network.glyph(first).embedding.numpy(), structure.see(second.numpy())) / 2
            expected = context.expected(beliefs[:, :-1], spellings.words)[at]
            rows.append((seen, np.log(expected + 1e-12), word, bool(hurt)))
    embeddings, priors, truth, damaged = map(np.array, zip(*rows, strict=True))

    def chances(sharpness: float, power: float) -> Tensor:
        likely = np.log(spellings.likelihoods(embeddings * (sharpness / weighing.SHARPNESS)) + 1e-30)
        return torch.from_numpy(likely + power * priors).softmax(1)

    def surprise(powers: tuple[float, float]) -> float:
        """Floored, since some labels of the real glyphs are wrong."""
        return -(chances(*powers)[np.arange(len(truth)), truth] + 1e-5).log().mean().item()

    best = min(product(np.arange(0.9, 1.85, 0.1).tolist(), np.arange(0.7, 1.35, 0.1).tolist()), key=surprise)
    print(f"{len(truth)} samples: SHARPNESS, CONTEXT = {best[0]:.1f}, {best[1]:.1f}")
    stated, read = (part.numpy() for part in chances(*best).max(1))
    for (name, kind), (low, high) in product(
        (("sound", ~damaged), ("damaged", damaged)), ((0, 0.5), (0.5, 0.9), (0.9, 2))
    ):
        chosen = kind & (stated >= low) & (stated < high)
        right = (read == truth)[chosen].mean()
        print(f"{name}, from {low}: {chosen.sum()} read, stated {stated[chosen].mean():.2f}, right {right:.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
