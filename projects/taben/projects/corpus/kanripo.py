"""Fetching a book from the Kanseki Repository."""

import re
from contextlib import closing
from pathlib import Path

from taben.engine.errors import TabenError
from taben.engine.files import naming
from taben.projects.imports.web import Web

BOOK_ID = re.compile(r"KR[1-6][a-z]\d{4}")


def fetch(book: str, server: str, folder: Path) -> Path:
    """Download the book's zip into `folder`."""
    try:
        with closing(Web()) as web, naming(path := folder / f"{book}.zip"), path.open("wb") as file:
            web.download(f"{server.rstrip('/')}/{book}/archive/refs/heads/master.zip", file)
    except TabenError as error:
        raise TabenError(f"{book}: {error}") from error
    return path
