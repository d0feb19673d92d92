"""Format 1: sources in chunks, steps, candidates and the head."""

from alembic import op
from sqlalchemy import JSON, Column, ForeignKey, Integer, LargeBinary, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table("sources", Column("sha256", Text, primary_key=True), Column("size", Integer, nullable=False))
    op.create_table(
        "chunks",
        Column("sha256", Text, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "steps",
        Column("id", Integer, primary_key=True),
        Column("parent", Integer, ForeignKey("steps.id"), index=True),
        Column("rubbing", Integer, ForeignKey("steps.id")),
        Column("kind", Text, nullable=False),
        Column("at", Text, nullable=False),
        Column("author", Text, nullable=False),
        Column("detail", JSON, nullable=False),
        Column("data", LargeBinary),
    )
    op.create_table(
        "candidates",
        Column("id", Integer, primary_key=True),
        Column("rubbing", Integer, ForeignKey("steps.id"), nullable=False),
        Column("at", Text, nullable=False),
        Column("detail", JSON, nullable=False),
        Column("patch", LargeBinary, nullable=False),
    )
    op.create_table("head", Column("id", Integer, primary_key=True), Column("step", Integer, ForeignKey("steps.id")))
    op.execute("INSERT INTO head VALUES (1, NULL)")
    for table in ("sources", "chunks", "steps", "candidates"):
        for change in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END"
            )
