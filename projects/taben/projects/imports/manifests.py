"""IIIF Presentation 2 and 3: which images an album has, and what its library says of it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape
from typing import Any

from taben.engine.errors import TabenError
from taben.engine.files import decode_text
from taben.engine.imaging.decode import MOST_PAGES

LARGEST_MANIFEST = 100 << 20
MARKUP = re.compile(r"</?(?:a|b|br|i|img|p|small|span|sub|sup|div|em|strong)\b[^<>]*>", re.IGNORECASE)


@dataclass(frozen=True)
class Canvas:
    about: dict[str, str]
    image: str | None
    service: str | None
    """The address of its Image API, which gives the full resolution."""


@dataclass(frozen=True)
class Manifest:
    title: str
    canvases: list[Canvas]


def parse_manifest(data: bytes, name: str) -> Manifest:
    try:
        manifest = json.loads(decode_text(data, name, "utf-8"))
        if (kind := _own(manifest, "type")) not in {"Manifest", "sc:Manifest"}:
            hint = "; give the address of one of its manifests" if "Collection" in str(kind) else ""
            raise TabenError(f"{name}: not a IIIF manifest{hint}")
        listed = manifest["sequences"][0]["canvases"] if "sequences" in manifest else manifest["items"]
        if not 0 < len(listed) <= MOST_PAGES:
            raise TabenError(f"{name}: has {len(listed):,} pages; Taben takes 1 to {MOST_PAGES:,}")
        title = _text(manifest.get("label"))
        about = _described(manifest) | {"title": title, "manifest": _text(_own(manifest, "id"))}
        return Manifest(title, [_canvas(canvas, about) for canvas in listed])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise TabenError(f"{name}: not a IIIF manifest, or a broken one") from error


def _canvas(canvas: dict[str, Any], album: dict[str, str]) -> Canvas:
    about = album | _described(canvas) | {"leaf": _text(canvas.get("label"))}
    about = {label: value for label, value in about.items() if value}
    notes = [*canvas.get("images", ()), *(note for page in canvas.get("items", ()) for note in page.get("items", ()))]
    bodies = [body for note in notes for body in _listed(note.get("body") or note.get("resource"))]
    if len(bodies) != 1:  # A leaf that is pieced together is not passed off as its first piece.
        return Canvas(about, None, None)
    body = bodies[0]
    while inner := body.get("default") or body.get("items") or body.get("source") or body.get("full"):
        body = _listed(inner)[0]  # Of a choice, or of a part of an image.
        body = {"id": body} if isinstance(body, str) else body
    services = (
        service if isinstance(service, str) else _own(service, "id")
        for service in _listed(body.get("service"))
        if isinstance(service, str) or re.search("ImageService|/image/|image-api|level[012]", json.dumps(service))
    )
    image = _text(_own(body, "id"))
    return Canvas(about | {"image": image} if image else about, image or None, _text(next(services, None)) or None)


def _described(resource: dict[str, Any]) -> dict[str, str]:
    about: dict[str, str] = {}
    for pair in _listed(resource.get("metadata")):
        label = _prose(pair.get("label"))
        about[label] = "; ".join(filter(None, (about.get(label), _prose(pair.get("value")))))
    for statement in _listed(resource.get("requiredStatement")):
        about["attribution"] = _prose(statement.get("value"))
    keys = ("summary", "description", "attribution", "rights", "license", "navDate")
    return about | {key: _prose(resource[key]) for key in keys if key in resource}


def _prose(value: Any) -> str:
    """A value is HTML only if it begins and ends as a tag does."""
    return "; ".join(
        " ".join(unescape(MARKUP.sub(" ", text)).split()) if text.startswith("<") and text.endswith(">") else text
        for text in _strings(value)
    )


def _text(value: Any) -> str:
    return "; ".join(_strings(value))


def _strings(value: Any) -> Iterator[str]:
    """In all the languages that it has."""
    match value:
        case list():
            yield from dict.fromkeys(text for part in value for text in _strings(part))
        case {"@value": text} | {"@id": text}:
            yield str(text)
        case dict():
            yield from _strings(list(value.values()))
        case str() | int():
            yield str(value).strip()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _own(resource: dict[str, Any], key: str) -> Any:
    return resource.get(key) or resource.get(f"@{key}")
