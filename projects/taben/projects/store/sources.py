"""Scan files inside a project. They are kept in chunks: a scan can pass SQLite's limit for one blob."""

import hashlib
import io
from bisect import bisect_right
from collections.abc import Buffer
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, override

from sqlalchemy import func, select
from sqlalchemy.dialects.sqlite import insert

from taben.engine.errors import TabenError
from taben.engine.imaging.decode import ScanFile
from taben.projects.store.database import Database
from taben.projects.store.schema import chunks, sources


def add(database: Database, file: ScanFile) -> None:
    """All or nothing, so that a cancelled import leaves no part of a scan behind."""
    sha256, digest, size = file.sha256, hashlib.sha256(), 0
    with database.transaction(write=True) as connection:
        if connection.scalar(select(sources.c.sha256).where(sources.c.sha256 == sha256)):
            return
        for number, chunk in enumerate(file.chunks("Storing")):
            connection.execute(
                insert(chunks).on_conflict_do_nothing(), {"sha256": sha256, "number": number, "data": chunk}
            )
            digest.update(chunk)
            size += len(chunk)
        if digest.hexdigest() != sha256:
            raise TabenError(f"{file.name}: changed while it was being read; open it again")
        connection.execute(insert(sources), {"sha256": sha256, "size": size})


def holds(database: Database, path: Path) -> bool:
    with database.transaction() as connection:
        alike = set(connection.scalars(select(sources.c.sha256).where(sources.c.size == path.stat().st_size)))
    return bool(alike) and ScanFile.read(path).sha256 in alike


def open_stored(database: Database, sha256: str) -> BinaryIO:
    return io.BufferedReader(_Stored(database, sha256))


class _Stored(io.RawIOBase):
    def __init__(self, database: Database, sha256: str) -> None:
        self._database, self._own, self._place = database, chunks.c.sha256 == sha256, 0
        with database.transaction() as connection:
            sizes = connection.scalars(select(func.length(chunks.c.data)).where(self._own).order_by(chunks.c.number))
            self._starts = list(accumulate(sizes, initial=0))
        self._chunk = lru_cache(2)(self._fetch)

    @override
    def readable(self) -> bool:
        return True

    @override
    def seekable(self) -> bool:
        return True

    @override
    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._place = offset + (0, self._place, self._starts[-1])[whence]
        return self._place

    @override
    def readinto(self, buffer: Buffer, /) -> int:
        if self._place >= self._starts[-1]:
            return 0
        number, into = bisect_right(self._starts, self._place) - 1, memoryview(buffer)
        part = self._chunk(number)[self._place - self._starts[number] :][: len(into)]
        into[: len(part)] = part
        self._place += len(part)
        return len(part)

    @override
    def close(self) -> None:
        self._chunk.cache_clear()
        super().close()

    def _fetch(self, number: int) -> memoryview:
        with self._database.transaction() as connection:
            return memoryview(
                connection.execute(select(chunks.c.data).where(self._own, chunks.c.number == number)).scalar_one()
            )
