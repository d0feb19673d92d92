"""A project: an append-only tree of steps with a head. Undo, history, autosave and provenance are that one thing."""

import getpass
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import CTE, Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from taben.engine.errors import TabenError
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Candidate
from taben.projects.store import schema, sources
from taben.projects.store.database import Database
from taben.projects.store.steps import Kind, Step

SUFFIX = ".taben"


@dataclass(frozen=True)
class Rubbing:
    id: int
    name: str
    sha256: str
    page: int
    about: dict[str, str] = field(default_factory=dict)
    """What the archive says of it, under its own labels and `title`."""


class Project:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self._database = Database(path, create=create)
        self._head = self._stored_head()

    def rubbings(self) -> list[Rubbing]:
        line, steps = self._line(), schema.steps.c
        query = (
            select(steps.id, steps.detail, steps.data)
            .join(line, line.c.id == steps.id)
            .where(steps.kind == Kind.ADD_RUBBING)
        )
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(steps.id))
            return [Rubbing(row.id, **row.detail, about=json.loads(row.data or "{}")) for row in rows]

    def steps(self, rubbing: int) -> list[Step]:
        """Those in force, oldest first."""
        line, steps = self._line(), schema.steps.c
        query = (
            select(steps.kind, steps.detail, steps.data)
            .join(line, line.c.id == steps.id)
            .where(steps.rubbing == rubbing)
        )
        with self._database.transaction() as connection:
            return [
                Step(Kind(kind), detail, data) for kind, detail, data in connection.execute(query.order_by(steps.id))
            ]

    def add_source(self, file: ScanFile) -> str:
        """Keep the file byte for byte, once however often it is added. Returns its SHA-256."""
        sources.add(self._database, file)
        return file.sha256

    def source(self, rubbing: Rubbing) -> ScanFile:
        file = ScanFile(rubbing.name, partial(sources.open_stored, self._database, rubbing.sha256))
        if file.sha256 != rubbing.sha256:
            raise TabenError(f"{self.path}: the stored scan of {rubbing.name} is damaged; its hash does not match")
        return file

    def holds(self, path: Path) -> bool:
        """Whether `path` is this project, or one of the scans that were put in it."""
        return path.is_file() and (path.samefile(self.path) or sources.holds(self._database, path))

    def add_rubbing(self, name: str, sha256: str, page: int, about: Mapping[str, str] | None = None) -> Rubbing:
        detail, data = {"name": name, "sha256": sha256, "page": page}, json.dumps(about).encode() if about else None
        return Rubbing(self.record(None, Step(Kind.ADD_RUBBING, detail, data)), name, sha256, page, dict(about or {}))

    def record(self, rubbing: int | None, *steps: Step) -> int:
        """Commit the steps, all or none, and make the last the head."""
        with self._database.transaction(write=True) as connection:
            parent = self._head
            for step in steps:
                row: dict[str, object] = {
                    "parent": parent,
                    "rubbing": rubbing,
                    "at": _now(),
                    "author": getpass.getuser(),
                }
                row |= {"kind": step.kind, "detail": step.detail, "data": step.data}
                parent = last = connection.execute(insert(schema.steps).returning(schema.steps.c.id), row).scalar_one()
            self._move_head(connection, last)
        self._head = last
        return int(last)

    def add_candidates(self, rubbing: int, candidates: Sequence[Candidate]) -> list[int]:
        """Keep what a model proposed. A candidate changes nothing until a step accepts it."""
        with self._database.transaction(write=True) as connection:
            adding = insert(schema.candidates).returning(schema.candidates.c.id)
            return [
                connection.execute(adding, {"rubbing": rubbing, "at": _now()} | _stored(c)).scalar_one()
                for c in candidates
            ]

    def count_candidates(self, rubbing: int) -> int:
        with self._database.transaction() as connection:
            return connection.scalar(select(func.count()).where(schema.candidates.c.rubbing == rubbing)) or 0

    def proposals(self, rubbing: int, character: int) -> list[int]:
        """The numbers of all the candidates for a character, accepted or not, oldest first."""
        stored = schema.candidates.c
        query = select(stored.id).where(stored.rubbing == rubbing, stored.detail["character"].as_integer() == character)
        with self._database.transaction() as connection:
            return list(connection.scalars(query.order_by(stored.id)))

    def candidates(self, numbers: Sequence[int]) -> dict[int, Candidate]:
        with self._database.transaction() as connection:
            query = select(schema.candidates.c.detail, schema.candidates.c.patch)
            return {n: _loaded(*connection.execute(query.where(schema.candidates.c.id == n)).one()) for n in numbers}

    @property
    def can_undo(self) -> bool:
        """Adding a rubbing is not undone: nothing would be left to look at, and a new step would strand it."""
        with self._database.transaction() as connection:
            return connection.scalar(select(schema.steps.c.rubbing).where(schema.steps.c.id == self._head)) is not None

    @property
    def can_redo(self) -> bool:
        with self._database.transaction() as connection:
            return self._newest_child(connection) is not None

    def undo(self) -> int | None:
        """Returns the rubbing that was changed, if there was a step to undo."""
        return self._travel(back=True) if self.can_undo else None

    def redo(self) -> int | None:
        return self._travel(back=False)

    def catch_up(self) -> bool:
        """Take in what another program has written. Returns whether there was anything."""
        before, self._head = self._head, self._stored_head()
        return before != self._head

    def _travel(self, *, back: bool) -> int | None:
        with self._database.transaction(write=True) as connection:
            crossed = self._head if back else self._newest_child(connection)
            if crossed is None:
                return None
            steps = schema.steps.c
            parent, rubbing = connection.execute(select(steps.parent, steps.rubbing).where(steps.id == crossed)).one()
            self._move_head(connection, target := parent if back else crossed)
        self._head = target
        return int(rubbing or crossed)

    def _newest_child(self, connection: Connection) -> int | None:
        child: int | None = connection.scalar(
            select(func.max(schema.steps.c.id)).where(schema.steps.c.parent.is_(self._head))
        )
        return child

    def _stored_head(self) -> int | None:
        with self._database.transaction() as connection:
            step: int | None = connection.scalar(select(schema.head.c.step))
        return step

    def _move_head(self, connection: Connection, step: int | None) -> None:
        """Only from where we last saw it: a step on a stale head would hide another writer's work."""
        if not connection.execute(
            schema.head.update().where(schema.head.c.step.is_(self._head)).values(step=step)
        ).rowcount:
            raise TabenError(f"{self.path}: another program has changed the project, so this step was not recorded")

    def _line(self) -> CTE:
        """The steps from the head back to the first."""
        steps = schema.steps.c
        line = select(steps.id, steps.parent).where(steps.id == self._head).cte(recursive=True)
        return line.union_all(select(steps.id, steps.parent).join(line, steps.id == line.c.parent))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _stored(candidate: Candidate) -> dict[str, object]:
    patch, arrays = candidate.patch, io.BytesIO()
    np.savez_compressed(arrays, pixels=patch.pixels, area=patch.area, strokes=patch.strokes)
    detail = {"box": list(patch.box), "character": candidate.character, "provenance": candidate.provenance}
    return {"detail": detail | {"guesses": candidate.guesses, "notice": candidate.notice}, "patch": arrays.getvalue()}


def _loaded(detail: dict[str, Any], arrays: bytes) -> Candidate:
    with np.load(io.BytesIO(arrays)) as stored:
        patch = Patch(Box(*detail["box"]), stored["pixels"], stored["area"], stored["strokes"])
    guesses = tuple((reading, probability) for reading, probability in detail["guesses"])
    return Candidate(patch, detail["character"], detail["provenance"], guesses, detail["notice"])
