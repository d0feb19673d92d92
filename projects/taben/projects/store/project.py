"""A project: an append-only tree of steps with a head. Undo, history, autosave and provenance are that one thing."""

import getpass
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

lazy from filelock import FileLock, Timeout
lazy from sqlalchemy import CTE, ColumnElement, Connection, func, null, select
lazy from sqlalchemy.dialects.sqlite import insert

from taben.engine.errors import TabenError
from taben.engine.imaging.decode import ScanFile
from taben.engine.restoring.values import Candidate
from taben.projects.store import candidates
from taben.projects.store.candidates import Proposal
from taben.projects.store.steps import COMMAND_LINE, Kind, Stamp, Step
lazy from taben.projects.store import schema, seals, sources
lazy from taben.projects.store.database import Database
lazy from taben.projects.store.schema import CANDIDATES, STEPS

SUFFIX = ".taben"


@dataclass(frozen=True)
class Rubbing:
    id: int
    name: str
    sha256: str
    page: int
    about: dict[str, str] = field(default_factory=dict)
    """What the archive and the editor say of it, under their own labels and `title`."""

    @property
    def stone(self) -> str:
        """Unless the editor has named it, the leaves of one album are of one stone, and loose scans of none."""
        return self.about.get("stone") or self.album

    @property
    def album(self) -> str:
        leaf = re.fullmatch(r"(.+)-p\d{3,}", self.name)
        return leaf[1] if leaf else ""

    def is_kin(self, other: Rubbing) -> bool:
        return other.id == self.id or bool(self.stone and other.stone == self.stone)

    @property
    def cited(self) -> dict[str, Any]:
        """As a provenance names it."""
        return {"rubbing": self.name, "sha256": self.sha256, "page": self.page}


class Project:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self._database = Database(path, create=create)
        self._lock: FileLock | None = None
        self.head: int | None = None
        self.catch_up()

    @property
    def read_only(self) -> str | None:
        """Why, if it is."""
        return self._database.read_only

    def claim(self) -> None:
        """Be the one window that writes, or else become read-only. The system frees the lock of one that dies."""
        if self._lock:
            return
        real = self.path.resolve()
        lock = FileLock(real.with_name(f".{real.name}.lock"), blocking=False, thread_local=False)
        try:
            lock.acquire()
            self._lock, self._database.read_only = lock, None
        except Timeout:
            self._database.read_only = "is open in another window, and only that one can change it"
        except OSError as error:
            self._database.read_only = f"lies in a folder that cannot be written ({error.strerror}); copy it elsewhere"

    def release(self) -> None:
        if self._lock:
            self._lock.release()
            self._lock = None

    def rubbings(self) -> list[Rubbing]:
        found: dict[int | None, Rubbing] = {}
        for step in self._along(self.head, STEPS.kind.in_([Kind.ADD_RUBBING, Kind.DESCRIBE])):
            if step.kind is Kind.ADD_RUBBING:
                found[step.stamp.id] = Rubbing(step.stamp.id, **step.detail, about=json.loads(step.data or "{}"))
            else:
                about = (rubbing := found[step.stamp.rubbing]).about | step.detail["about"]
                found[rubbing.id] = replace(rubbing, about={label: value for label, value in about.items() if value})
        return list(found.values())

    def steps(self, rubbing: int, upto: int | None = None) -> list[Step]:
        """Those in force, or those that led to the step `upto`. Oldest first."""
        return self._along(upto or self.head, STEPS.rubbing == rubbing)

    def history(self) -> Iterator[tuple[Step, bool]]:
        """Every step without its data, and whether it is in force."""
        with self._database.transaction() as connection:
            standing = set(connection.scalars(select(self._line(self.head).c.id)))
            found = _steps(connection, STEPS.id > 0, data=False)
        return ((step, step.stamp.id in standing) for step in found)

    def kin(self, rubbing: Rubbing) -> list[Rubbing]:
        """The rubbings of its stone, itself among them."""
        return list(filter(rubbing.is_kin, self.rubbings()))

    def steps_of(self, rubbings: Sequence[Rubbing], kind: Kind | None = None) -> list[Step]:
        """Those in force on any of them. Oldest first."""
        which = STEPS.rubbing.in_([rubbing.id for rubbing in rubbings])
        return self._along(self.head, which & (STEPS.kind == kind) if kind else which)

    def having(self, kind: Kind) -> set[int]:
        """The rubbings with such a step in force."""
        standing = STEPS.id.in_(select(self._line(self.head).c.id))
        with self._database.transaction() as connection:
            return set(connection.scalars(select(STEPS.rubbing).where(STEPS.kind == kind, standing).distinct()))

    def known_text(self, rubbing: Rubbing) -> str:
        """The last that was given for it, or for another rubbing of its stone."""
        given = self.steps_of(self.kin(rubbing), Kind.SET_TEXT)
        own = [step for step in given if step.stamp.rubbing == rubbing.id]
        return str((own or given)[-1].detail["text"]) if given else ""

    def add_source(self, file: ScanFile) -> str:
        """Keep the file byte for byte, once however often it is added. Returns its SHA-256."""
        sources.add(self._database, file)
        return file.sha256

    def source(self, rubbing: Rubbing) -> ScanFile:
        return self._stored(rubbing.name, rubbing.sha256, f"scan of {rubbing.name}")

    def add_hand(self, hand: bytes) -> None:
        """What was learnt of a stone is kept as a scan is, and the step that tells of it names its SHA-256."""
        self.add_source(ScanFile.of("the learnt hand", hand))

    def hand(self, sha256: str) -> bytes:
        with self._stored("the learnt hand", sha256, "learnt hand").open() as file:
            return file.read()

    def spare(self, path: Path) -> None:
        """Refuse to have `path` written, if it is this project, or one of the scans that were put in it."""
        if path.is_file() and (path.samefile(self.path) or sources.holds(self._database, path)):
            raise TabenError(f"{path}: is a source of this project, and is never overwritten; choose another name")

    def check_seals(self) -> Iterator[tuple[str, int, bool | None]]:
        return seals.check(self._database)

    def add_rubbing(
        self, name: str, sha256: str, page: int, about: Mapping[str, str] | None = None, via: str = COMMAND_LINE
    ) -> Rubbing:
        detail, data = {"name": name, "sha256": sha256, "page": page}, json.dumps(about).encode() if about else None
        number = self.record(None, Step(Kind.ADD_RUBBING, detail, data), via=via)
        return Rubbing(number, name, sha256, page, dict(about or {}))

    def record(self, rubbing: int | None, *steps: Step, via: str = COMMAND_LINE) -> int:
        """Commit the steps as one act, all or none, and make the last the head."""
        with self._database.transaction(write=True) as connection:
            self._move_head(connection, last := _append(connection, self.head, rubbing, steps, via))
        self.head = last
        return last

    def set_aside(self, rubbing: int, *steps: Step) -> int:
        """Keep the steps as a line of their own, which is never in force. Returns the last."""
        with self._database.transaction(write=True) as connection:
            return _append(connection, None, rubbing, steps, COMMAND_LINE)

    def add_candidates(self, rubbing: int, proposed: Sequence[Candidate]) -> list[int]:
        """Keep what a model proposed. A candidate changes nothing until a step accepts it."""
        rows = [{"rubbing": rubbing, "at": _now()} | candidates.stored(candidate) for candidate in proposed]
        with self._database.transaction(write=True) as connection:
            adding = insert(schema.candidates).returning(CANDIDATES.id)
            return [connection.execute(adding, row | {"sha256": seals.seal(row)}).scalar_one() for row in rows]

    def count_candidates(self, rubbing: int) -> int:
        with self._database.transaction() as connection:
            return connection.scalar(select(func.count()).where(CANDIDATES.rubbing == rubbing)) or 0

    def proposals(self, rubbing: int, after: int = 0) -> list[Proposal]:
        """All the rubbing's candidates with a number over `after`, accepted or not, oldest first."""
        query = select(CANDIDATES.id, CANDIDATES.at, CANDIDATES.detail).order_by(CANDIDATES.id)
        with self._database.transaction() as connection:
            rows = connection.execute(query.where(CANDIDATES.rubbing == rubbing, CANDIDATES.id > after))
            return [candidates.listed(*row) for row in rows]

    def candidates(self, numbers: Sequence[int]) -> dict[int, Candidate]:
        query = select(CANDIDATES.detail, CANDIDATES.patch)
        with self._database.transaction() as connection:
            rows = {n: connection.execute(query.where(CANDIDATES.id == n)).one() for n in numbers}
        return {number: candidates.loaded(*row) for number, row in rows.items()}

    @property
    def can_undo(self) -> bool:
        """Adding a rubbing is not undone: nothing would be left to look at, and a new step would strand it."""
        return self.last_worked_on is not None

    @property
    def last_worked_on(self) -> int | None:
        """The rubbing of the last step, unless that added one."""
        with self._database.transaction() as connection:
            rubbing: int | None = connection.scalar(select(STEPS.rubbing).where(STEPS.id == self.head))
        return rubbing

    @property
    def can_redo(self) -> bool:
        with self._database.transaction() as connection:
            return _newest_child(connection, self.head) is not None

    def undo(self) -> int | None:
        """One act. Returns the rubbing that was changed, if there was anything to undo."""
        if not self.can_undo:
            return None
        with self._database.transaction(write=True) as connection:
            target, joined = self.head, True
            while joined:
                query = select(STEPS.parent, STEPS.rubbing, STEPS.detail["joined"].as_boolean())
                target, rubbing, joined = connection.execute(query.where(STEPS.id == target)).one()
            self._move_head(connection, target)
        self.head = target
        return int(rubbing)

    def redo(self) -> int | None:
        with self._database.transaction(write=True) as connection:
            if not (last := _newest_child(connection, self.head)):
                return None
            while (following := _newest_child(connection, last.id)) and following.joined:
                last = following
            self._move_head(connection, last.id)
        self.head = last.id
        return last.rubbing or last.id

    def catch_up(self) -> bool:
        """Take in what another program has written. Returns whether there was anything."""
        with self._database.transaction() as connection:
            before, self.head = self.head, connection.scalar(select(schema.head.c.step))
        return bool(before != self.head)

    def _stored(self, name: str, sha256: str, what: str) -> ScanFile:
        file = ScanFile(name, partial(sources.open_stored, self._database, sha256))
        if file.sha256 != sha256:
            raise TabenError(f"{self.path}: the stored {what} is damaged; its hash does not match")
        return file

    def _move_head(self, connection: Connection, step: int | None) -> None:
        """Only from where we last saw it: a step on a stale head would hide another writer's work."""
        if not connection.execute(
            schema.head.update().where(schema.head.c.step.is_(self.head)).values(step=step)
        ).rowcount:
            raise TabenError(f"{self.path}: another program has changed the project, so this step was not recorded")

    def _along(self, last: int | None, which: ColumnElement[bool]) -> list[Step]:
        with self._database.transaction() as connection:
            return _steps(connection, which & STEPS.id.in_(select(self._line(last).c.id)))

    def _line(self, last: int | None) -> CTE:
        """The steps from `last` back to the first."""
        line = select(STEPS.id, STEPS.parent).where(STEPS.id == last).cte(recursive=True)
        return line.union_all(select(STEPS.id, STEPS.parent).join(line, STEPS.id == line.c.parent))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _append(connection: Connection, parent: int | None, rubbing: int | None, steps: Sequence[Step], via: str) -> int:
    seal = connection.scalar(select(STEPS.sha256).where(STEPS.id == parent))
    for number, step in enumerate(steps):
        detail = {"via": via} | step.detail | ({"joined": True} if number else {})
        row: dict[str, object] = {"parent": parent, "rubbing": rubbing, "at": _now(), "author": getpass.getuser()}
        row |= {"kind": step.kind, "detail": detail, "data": step.data}
        row["sha256"] = seal = seals.seal(row, seal)
        parent = last = connection.execute(insert(schema.steps).returning(STEPS.id), row).scalar_one()
    return int(last)


def _steps(connection: Connection, which: ColumnElement[bool], *, data: bool = True) -> list[Step]:
    query = select(
        STEPS.kind, STEPS.detail, STEPS.data if data else null(), STEPS.id, STEPS.rubbing, STEPS.at, STEPS.author
    )
    return [
        Step(
            Kind(kind),
            detail,
            held,
            Stamp(number, rubbing, at, author, detail.pop("via", None), detail.pop("joined", False)),
        )
        for kind, detail, held, number, rubbing, at, author in connection.execute(query.where(which).order_by(STEPS.id))
    ]


def _newest_child(connection: Connection, parent: int | None) -> Stamp | None:
    newest = select(func.max(STEPS.id)).where(STEPS.parent.is_(parent)).scalar_subquery()
    return next((step.stamp for step in _steps(connection, STEPS.id == newest, data=False)), None)
