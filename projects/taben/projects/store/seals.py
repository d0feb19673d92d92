"""The hashes that show a step or a candidate to be as it was written."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import select, text

from taben.projects.store import schema
from taben.projects.store.database import Database

AT_ONCE = 64
"""Rows are checked in short transactions, so that a window can go on writing."""


def seal(row: Mapping[str, Any], parent: str | None = None) -> str:
    """A step's hash takes in its parent's, so that a line of steps cannot lose one unnoticed."""
    fields = [parent, *(row.get(name) for name in ("parent", "rubbing", "kind", "at", "author", "detail"))]
    digest = hashlib.sha256(json.dumps(fields).encode())
    digest.update(row.get("data") or row.get("patch") or b"")
    return digest.hexdigest()


def check(database: Database) -> Iterator[tuple[str, int, bool | None]]:
    """Each step and candidate, its number, and whether its hash holds. None for a row of format 1, which has none."""
    for name, table in (("step", schema.steps), ("candidate", schema.candidates)):
        hashes: dict[int, str | None] = {}
        query = select(text("*")).select_from(table).order_by(table.c.id).limit(AT_ONCE)  # As stored, in any format.
        last, sealing = 0, False
        while True:
            with database.transaction() as connection:
                rows = [dict(row) for row in connection.execute(query.where(table.c.id > last)).mappings()]
            if not rows:
                break
            for row in rows:
                last = row["id"]
                hashes[last] = row.get("sha256")
                sealing |= bool(hashes[last])
                yield name, last, _holds(row, hashes.get(row.get("parent", 0))) if sealing else None


def _holds(row: dict[str, Any], parent: str | None) -> bool:
    try:
        return bool(row["sha256"] == seal(row | {"detail": json.loads(row["detail"])}, parent))
    except ValueError, TypeError:
        return False
