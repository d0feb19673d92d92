"""`taben corpus`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
lazy from tempfile import TemporaryDirectory

from typer import Argument, Exit, Option, Typer, echo

from taben.app.cli.options import Encoding
from taben.engine.errors import EncodingError, TabenError
lazy from taben.engine.text.books import book_files, carved, read_book
lazy from taben.engine.text.ids import UNREAD
lazy from taben.engine.text.parallels import Parallel
lazy from taben.projects.corpus import kanripo
lazy from taben.projects.corpus.consulting import own_corpus
lazy from taben.projects.corpus.index import Index, Shelved
lazy from taben.projects.corpus.search import search

app = Typer(help="Keep received texts, and find parallels to a damaged transcription.", no_args_is_help=True)

IndexFile = Annotated[Path | None, Option("--index", help="A corpus file, in place of the one in your data folder.")]


@app.command()
def add(
    sources: Annotated[
        list[str], Argument(metavar="SOURCE...", help="Text files, Kanripo zips, folders or Kanripo ids.")
    ],
    *,
    encoding: Encoding = "utf-8",
    server: Annotated[str, Option(help="Where Kanripo ids are fetched from.")] = "https://github.com/kanripo",
    index: IndexFile = None,
) -> None:
    """Add books. One that cannot be read is named, and the others are added."""
    failures = []

    @contextmanager
    def reporting() -> Iterator[None]:
        try:
            yield
        except TabenError as error:
            failures.append(error)
            echo(f"taben: {error}{', or name its --encoding' if isinstance(error, EncodingError) else ''}", err=True)

    with Index.open(_file(index)) as corpus, TemporaryDirectory() as downloads:
        for source in sources:
            with reporting():
                remote = kanripo.BOOK_ID.fullmatch(source) and not Path(source).exists()
                for files in book_files(kanripo.fetch(source, server, Path(downloads)) if remote else Path(source)):
                    with reporting():
                        book = read_book(files, encoding)
                        try:
                            echo(_listed(corpus.add(book)))
                        except TabenError as error:
                            raise TabenError(f"{files[0]}: {error}") from error
    raise Exit(int(bool(failures)))


@app.command("list")
def list_books(index: IndexFile = None) -> None:
    """List the books: id, title and length."""
    with Index.open(_file(index)) as corpus:
        echo("\n".join(map(_listed, corpus.books())) or "The corpus is empty. Add books with `taben corpus add`.")


@app.command()
def remove(book: Annotated[str, Argument(help="Its id or title.")], index: IndexFile = None) -> None:
    """Remove a book from the corpus. Its file is not touched."""
    with Index.open(_file(index)) as corpus:
        echo(f"Removed {corpus.remove(book).title}")


@app.command("search")
def search_books(
    text: Annotated[list[str], Argument(help="The transcription, with □ for each character that is not read.")],
    *,
    most: Annotated[int, Option(min=1, max=40, help="How many parallels to show.")] = 5,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    index: IndexFile = None,
) -> None:
    """Find passages that the text may come from. The exit status is 1 if there are none."""
    with Index.open(_file(index)) as corpus:
        if not corpus.books():
            raise TabenError("the corpus is empty; add books with `taben corpus add`")
        parallels = search(corpus, query := carved("".join(text).replace("○", UNREAD)), most)
    if as_json:
        echo(json.dumps([asdict(parallel) for parallel in parallels], ensure_ascii=False))
    else:
        echo("\n\n".join(_shown(parallel, query) for parallel in parallels) or "No parallel was found.")
    raise Exit(int(not parallels))


def _file(index: Path | None) -> Path:
    return index or own_corpus()


def _listed(book: Shelved) -> str:
    return f"{book.key}\t{book.title}\t{book.characters:,} characters"


def _shown(parallel: Parallel, query: str) -> str:
    changes = [
        f"{at + 1} {query[at]}→{parallel.readings[at] or '∅'} {kind}" for at, kind in parallel.differences.items()
    ]
    changes += [f"before {at + 1} the book has {text}" for at, text in parallel.omitted.items()]
    heading = (
        f"{parallel.title} ({parallel.book}), {parallel.page}: {parallel.agreeing} of {len(query)} characters agree"
    )
    return "\n  ".join(filter(None, (heading, parallel.text, "; ".join(changes))))
