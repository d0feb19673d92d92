"""The tables of the current format. A change here needs a migration and a new `REVISION`."""

from sqlalchemy import JSON, Column, ForeignKey, Integer, LargeBinary, MetaData, Table, Text

APPLICATION_ID = int.from_bytes(b"TBEN")
REVISION = "3"

metadata = MetaData()

sources = Table(
    "sources",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("size", Integer, nullable=False),
)
chunks = Table(
    "chunks",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
steps = Table(
    "steps",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("parent", ForeignKey("steps.id"), index=True),
    Column("rubbing", ForeignKey("steps.id"), index=True),
    Column("kind", Text, nullable=False),
    Column("at", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("detail", JSON, nullable=False),
    Column("data", LargeBinary),
    Column("sha256", Text),
)
candidates = Table(
    "candidates",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("rubbing", ForeignKey("steps.id"), nullable=False, index=True),
    Column("at", Text, nullable=False),
    Column("detail", JSON, nullable=False),
    Column("patch", LargeBinary, nullable=False),
    Column("sha256", Text),
)
head = Table(
    "head",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("step", ForeignKey("steps.id")),
)

STEPS, CANDIDATES = steps.c, candidates.c
