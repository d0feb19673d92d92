"""Adding what was read, detected or imported to a rubbing. The editor's readings, boxes and brushing stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from taben.app.workbench.boxes import matcher
from taben.app.workbench.desk import Desk
from taben.engine.imaging.geometry import Box, Mask, cut
from taben.engine.imaging.large import tiles
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Character
from taben.projects.plates.restored import covered
from taben.projects.store import steps
from taben.projects.store.steps import Kind, State, Step


@dataclass(frozen=True)
class Finding:
    """Small enough to cross from the worker, however large the scan."""

    characters: Sequence[Character]
    marks: list[Step] = field(default_factory=list)
    blanks: list[Box] | None = None
    """None where the characters are the rubbing's own, looked at again."""
    unmatched: bool = False

    @classmethod
    def of(cls, transcript: Transcript, state: State) -> Finding:
        """Takes no damage for characters that have been read or brushed before."""
        spared = [c.box for c in state.characters.values() if c.guess or state.damage[c.box.slices].any()]
        marks: list[Step] = []
        for tile in tiles(Box.of(transcript.damage), "Storing"):
            new = transcript.damage[tile.slices] & ~state.damage[tile.slices]
            for box in spared:
                new[(box & tile).within(tile).slices] = False
            marks += (step.noting(detected=True) for step in steps.paint_trimmed(tile, new))
        return cls(list(transcript.characters.values()), marks, transcript.blanks, transcript.unmatched)

    def steps(self, state: State) -> list[Step]:
        """None where it adds nothing."""
        known = state.characters
        changed = {key: character for key, character in self._merged(state) if character != known.get(key)}
        found = steps.set_characters(changed).noting(found=True)
        found = found if self.blanks is None else found.noting(blanks=[list(box) for box in self.blanks])
        return [*([found] if changed else []), *self.marks]

    def _merged(self, state: State) -> Iterator[tuple[int, Character]]:
        known, match, keys = state.characters, matcher(state.characters), count(state.next_key)
        same_box = {character.box: key for key, character in known.items()}
        for found in self.characters:
            if self.blanks is None:
                if (key := same_box.get(found.box)) is not None:
                    yield key, replace(known[key], guess=found.guess or known[key].guess, damaged=found.damaged)
            elif (key := match(found.box)) is None:
                yield next(keys), replace(found, line=None) if known else found
            elif not (own := known[key]).reading and key not in state.accepted.values():
                kept = replace(found, box=own.box, line=own.line, note=own.note or found.note)
                yield key, replace(kept, state=own.state or found.state)


def redetected(desk: Desk, region: Box, damage: Mask, at: Box) -> list[Step]:
    """Put `damage`, which covers `at`, in place of what was detected in `region` before.

    What was brushed or erased by hand stays so. So do the mask under a restoration, and what a collation showed.
    """
    start = max((number + 1 for number, step in enumerate(desk.steps) if step.kind is Kind.CLEAR), default=0)
    by_hand, patches = (
        [step for step in desk.steps[start:] if not step.detail.get("detected") or "collated" in step.detail],
        desk.patches,
    )
    changes: list[Step] = []
    for tile in tiles(region, "Marking"):
        old, new = desk.state.damage[tile.slices], cut(damage, tile.within(at))
        steps.replay(by_hand, new, tile)
        new |= covered(patches, tile)
        changes += [*steps.paint_trimmed(tile, new & ~old), *steps.paint_trimmed(tile, old & ~new, erase=True)]
    return [step.noting(detected=True) for step in changes]
