"""Fetching a book from the Kanseki Repository."""

import re
import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from taben.engine.errors import TabenError

BOOK_ID = re.compile(r"KR[1-6][a-z]\d{4}")
TIMEOUT = 60


def fetch(book: str, server: str, folder: Path) -> Path:
    """Download the book's zip into `folder`."""
    url, path = f"{server.rstrip('/')}/{book}/archive/refs/heads/master.zip", folder / f"{book}.zip"
    try:
        with urlopen(url, timeout=TIMEOUT) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
    except HTTPError as error:
        error.close()
        raise TabenError(f"{book}: {url} answered {error.code} {error.reason}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise TabenError(f"{book}: could not fetch {url} ({getattr(error, 'reason', error)})") from error
    return path
