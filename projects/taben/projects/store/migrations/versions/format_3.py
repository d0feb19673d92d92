"""Format 3: steps of evidence, attested candidates, and learnt weights among the sources.

No table changes. The number keeps an earlier release from opening what it would misread.
"""

revision = "3"
down_revision = "2"


def upgrade() -> None:
    pass
