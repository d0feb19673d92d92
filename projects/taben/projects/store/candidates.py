"""Candidates as a project holds them."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Candidate

CONTRADICTED = "contradicted"


class Proposal(NamedTuple):
    """A stored candidate without its pixels."""

    number: int
    at: str
    character: int | None
    box: Box
    provenance: dict[str, Any]
    notice: str | None
    guesses: Sequence[tuple[str, float]]

    @property
    def reading(self) -> str | None:
        return self.provenance.get("reading")

    @property
    def model(self) -> str | None:
        """None where it is attested by another rubbing."""
        return self.provenance.get("model")

    @property
    def precedence(self) -> tuple[bool, int, int]:
        """What is attested goes before what is generated, and then the first of those that were last asked for."""
        return (True, 0, self.number) if not self.model else (False, self.provenance["seed"], -self.number)

    @property
    def subject_box(self) -> Box:
        """Of the character as it stood, or else of the patch."""
        return Box(*self.provenance.get("box", self.box))


def is_attested(provenance: Mapping[str, Any]) -> bool:
    return provenance.get("evidence") == "attested"


def is_contradicted(provenance: Mapping[str, Any]) -> bool:
    """The traces speak against the reading that was drawn."""
    return bool(provenance.get("traces", {}).get("verdict") == CONTRADICTED)


def stored(candidate: Candidate) -> dict[str, Any]:
    patch, arrays = candidate.patch, io.BytesIO()
    planes: dict[str, Any] = {"pixels": patch.pixels, "area": patch.area, "strokes": patch.strokes}
    planes |= {} if candidate.doubt is None else {"doubt": candidate.doubt.astype(np.float16)}
    np.savez_compressed(arrays, **planes)
    detail = {"box": list(patch.box), "character": candidate.character, "provenance": candidate.provenance}
    return {"detail": detail | {"guesses": candidate.guesses, "notice": candidate.notice}, "patch": arrays.getvalue()}


def loaded(detail: dict[str, Any], arrays: bytes) -> Candidate:
    with np.load(io.BytesIO(arrays)) as planes:
        patch = Patch(Box(*detail["box"]), planes["pixels"], planes["area"], planes["strokes"])
        doubt = planes["doubt"].astype(np.float32) if "doubt" in planes else None
    guesses = tuple((reading, probability) for reading, probability in detail["guesses"])
    return Candidate(patch, detail["character"], detail["provenance"], guesses, detail["notice"], doubt)


def listed(number: int, at: str, detail: dict[str, Any]) -> Proposal:
    return Proposal(
        number, at, detail["character"], Box(*detail["box"]), detail["provenance"], detail["notice"], detail["guesses"]
    )
