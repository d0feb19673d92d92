"""Fetching, with time-outs and retries. Only what the user asked for by its address is ever fetched."""

import io
import time
from typing import BinaryIO

lazy import httpx

from taben.engine.errors import TabenError
from taben.engine.progress import advance

TIMEOUT, TRIES, FIRST_PAUSE, LONGEST_PAUSE = 30, 4, 0.5, 20
"""Seconds, but for the tries. Each pause is twice the last, unless the server names one."""
PASSING = {408, 429, 500, 502, 503, 504}
LARGEST = 2 << 30


class Refused(TabenError):
    """The server answered, and will answer the same again."""


class Web:
    def __init__(self) -> None:
        self._client = httpx.Client(timeout=TIMEOUT, follow_redirects=True, headers={"User-Agent": "Taben"})

    def close(self) -> None:
        self._client.close()

    def get(self, url: str, most: int = LARGEST) -> bytes:
        self.download(url, data := io.BytesIO(), most)
        return data.getvalue()

    def download(self, url: str, file: BinaryIO, most: int = LARGEST) -> None:
        for tried in range(1, TRIES + 1):
            pause = FIRST_PAUSE * 2 ** (tried - 1)
            try:
                with self._client.stream("GET", url) as response:
                    if response.is_success:
                        return _save(url, response, file, most)
                    failure = f"{url} answered {response.status_code} {response.reason_phrase}"
                    if response.status_code not in PASSING:
                        raise Refused(failure)
                    if (asked := response.headers.get("Retry-After", "")).isdecimal():
                        pause = min(int(asked), LONGEST_PAUSE)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects, UnicodeError) as error:
                raise Refused(f"could not fetch {url} ({error})") from error
            except httpx.HTTPError as error:
                failure = f"could not fetch {url} ({error or 'it timed out'})"
            if tried < TRIES:
                advance("Waiting for the server", 0)
                time.sleep(pause)
        raise TabenError(failure)


def _save(url: str, response: httpx.Response, file: BinaryIO, most: int) -> None:
    file.seek(0)
    file.truncate()
    for chunk in response.iter_bytes():
        if file.write(chunk) and file.tell() > most:
            raise Refused(f"{url} is over the limit of {most >> 20:,} MB")
