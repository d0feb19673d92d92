"""Format 2: a hash on each step and candidate, indexes by rubbing, and more kinds of step."""

from alembic import op
from sqlalchemy import Column, Text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    for table in ("steps", "candidates"):
        op.add_column(table, Column("sha256", Text))
        op.create_index(f"ix_{table}_rubbing", table, ["rubbing"])
