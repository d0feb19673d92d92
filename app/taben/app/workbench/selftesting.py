"""Self-tests of many scans, as `taben self-test` runs them, and of a desk, for the record."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from taben.app.workbench import models
from taben.app.workbench.batch import Batch, Leaf, Order
from taben.app.workbench.boxes import matcher
from taben.app.workbench.desk import Desk, state_of
from taben.app.workbench.reports import Report, fatal
from taben.engine.errors import TabenError
from taben.engine.evidence.selftest import SelfTest, self_test
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.geometry import Box
from taben.engine.progress import Cancelled
from taben.engine.restoring.values import Settings
from taben.engine.text.parallels import Consult
from taben.engine.text.transcripts import write_description
from taben.projects.store.project import Rubbing
from taben.projects.store.steps import Kind, Step


class SelfTestingBatch(Batch):
    def __init__(self, order: Order, box: Box | None, trials: int, seed: int, project: Path | None) -> None:
        """With no `box`, the damage of every damaged character is used in turn."""
        super().__init__(order, project)
        self._box, self._trials, self._seed = box, trials, seed

    def _do(self, leaf: Leaf) -> Iterator[Report]:
        self._outputs.claim(name := f"{leaf.name}-self-test", leaf.file.sha256, [])
        if self._project_path and not self._rubbing(leaf).id:
            raise TabenError(f"{self._project_path}: does not hold {leaf.name}; restore it into that project first")
        witness, settings = self._read(leaf).witness(), self._order.settings
        with fatal():
            reader, restorer, consult = models.reader(settings), models.restorer(settings), self._consult
        read, masked = partial(reader.read, consult=consult), bool(self._order.masks)
        try:
            result = self_test(
                witness, self._donors(witness), read, restorer, masked=masked, trials=self._trials, seed=self._seed
            )
        except Cancelled:
            raise
        except TabenError as error:
            raise TabenError(f"{leaf.file.name}: {error}") from error
        document = {
            "reader": reader.about | {"source_sha256": leaf.file.sha256},
            "restorer": restorer.about | {"seed": self._seed},
        } | described(result, witness)
        if self._project_path:
            self._record(self._rubbing(leaf), document | {"masked": masked})
        write_description(path := self._outputs.description(name), document)
        yield Report("\n  ".join([f"{path}:", *result.sentences()]))

    def _record(self, rubbing: Rubbing, document: dict[str, Any]) -> None:
        self._project.catch_up()
        key = matcher(state_of(self._project, rubbing).characters)(self._box) if self._box else None
        if self._box and key is None:
            raise TabenError(f"{self._project_path}: has no character in box {list(self._box)} of {rubbing.name}")
        self._project.record(rubbing.id, Step(Kind.SELF_TEST, {"key": key} | document))

    def _donors(self, witness: Witness) -> list[int]:
        characters, box = witness.characters, self._box
        if not box:
            return [key for key, character in characters.items() if character.damaged]
        shared = {key: (c.box & box).area / (c.box | box).area for key, c in characters.items()}
        if max(shared.values(), default=0) < 0.25:
            raise TabenError(f"no character stands in box {list(box)}")
        return [max(shared, key=shared.__getitem__)]


def tested(desk: Desk, key: int | None, reading: Settings, restoring: Settings, consult: Consult | None) -> Step:
    """With one character's damage, or for None, with all. Damage that the editor brushed need not be found again."""
    (witness, keys), reader, restorer = desk.witness(), models.reader(reading), models.restorer(restoring)
    donors = [n for n, own in enumerate(keys) if key in {None, own} and witness.characters[n].damaged]
    brushed = [box for step in desk.steps if (box := step.brushed) and not step.detail.get("detected")]
    masked = all(any(not (box & witness.characters[n].box).empty for box in brushed) for n in donors)
    result = self_test(witness, donors, partial(reader.read, consult=consult), restorer, masked=masked)
    about = {"key": key, "masked": masked, "reader": reader.about, "restorer": restorer.about}
    return Step(Kind.SELF_TEST, about | described(result, witness))


def described(result: SelfTest, witness: Witness) -> dict[str, Any]:
    boxes = {key: list(character.box) for key, character in witness.characters.items()}
    return {
        "rate": round(result.rate, 3),
        "interval": [round(end, 3) for end in result.interval],
        "overlap": round(result.overlap, 3),
        "grade": round(result.grade, 3),
        "methods": list(result.sentences()),
        "trials": [
            t._asdict() | {"character": boxes[t.character], "donor": boxes[t.donor], "right": t.right}
            for t in result.trials
        ],
    }
