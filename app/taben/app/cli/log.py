"""`taben log`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

lazy from taben.app.workbench import accounts


def log(
    project: Annotated[Path, Argument(help="A project.")],
    *,
    rubbing: Annotated[list[str] | None, Option(help="Only the rubbing of this name. Repeatable.")] = None,
) -> None:
    """Print a project's record: every step, and what each restoration rests on."""
    for line in accounts.log(project, rubbing or []):
        echo("".join(char if char.isprintable() or char > "\xff" else repr(char)[1:-1] for char in line))
