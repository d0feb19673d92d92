"""The IIIF Image API: a leaf at its full resolution, stitched from tiles where the server caps the size."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil, inf, isqrt
from pathlib import Path

import numpy as np

from taben.engine.errors import TabenError
from taben.engine.files import write_atomically
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.geometry import Box, Pixels
from taben.engine.imaging.large import assemble
from taben.engine.imaging.scan import Scan, check_size, colours
from taben.engine.progress import advance
from taben.projects.imports.manifests import LARGEST_MANIFEST, Canvas
from taben.projects.imports.web import Refused, Web

LARGEST_WHOLE, TILE, MOST_TILES = 64_000_000, 1024, 100_000


@dataclass(frozen=True)
class Service:
    address: str
    version: int
    page: Box
    whole: bool
    """Whether its stated limits allow the image in one piece."""
    tile: tuple[int, int]

    def url(self, region: Box) -> str:
        """In the canonical form, which is all that a server of static files has."""
        if region == self.page:
            where, size = "full", "max" if self.version == 3 else "full"
        else:
            where = f"{region.x0},{region.y0},{region.width},{region.height}"
            size = f"{region.width},{region.height if self.version == 3 else ''}"
        return f"{self.address}/{where}/{size}/0/{'native' if self.version == 1 else 'default'}.jpg"


def fetch_canvas(web: Web, canvas: Canvas, path: Path) -> None:
    """Write the server's own file where it gives one, and a PNG of its tiles otherwise."""
    if not canvas.service:
        if not canvas.image:
            raise TabenError("the leaf has no image, or is pieced together from several")
        return write_atomically(path, web.get(canvas.image))
    service = _service(web, canvas.service.rstrip("/").removesuffix("/info.json"))
    if service.whole:
        # Some servers refuse it, or shrink it, without having stated a limit.
        with suppress(Refused):
            _exact(data := web.get(url := service.url(service.page)), url, service.page)
            return write_atomically(path, data)
    rows = list[Scan]()

    def kept(row: Scan) -> Pixels:
        rows.append(replace(row, pixels=row.pixels[:0].copy()))
        return row.pixels

    pixels = assemble(map(kept, _rows(web, service)), service.page.height)
    return write_image(path, replace(rows[0], pixels=pixels), generated=False)


def _service(web: Web, address: str) -> Service:
    data = web.get(url := f"{address}/info.json", LARGEST_MANIFEST)
    try:
        info = json.loads(data)
        page = Box(0, 0, int(info["width"]), int(info["height"]))
        context = str(info.get("@context"))
        version = 3 if "/image/3/" in context else 1 if "1.1" in context or "/image/1/" in context else 2
        for profile in info["profile"] if isinstance(info.get("profile"), list) else ():
            info |= profile if isinstance(profile, dict) else {}
        widest, area = info.get("maxWidth", inf), info.get("maxArea", inf)
        tallest = info.get("maxHeight", widest)
        whole = page.width <= widest and page.height <= tallest and page.area <= min(area, LARGEST_WHOLE)
        side = int(min(TILE, widest, tallest, isqrt(int(min(area, TILE**2)))))
        offered = [tile for tile in info.get("tiles", ()) if 1 in tile["scaleFactors"]]
        tile = max(((int(t["width"]), int(t.get("height", t["width"]))) for t in offered), default=(side, side))
        if page.empty or min(tile) < 1:
            raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise TabenError(f"{url}: not a IIIF image description") from error
    check_size(address, page.width, page.height)
    if ceil(page.width / tile[0]) * ceil(page.height / tile[1]) > MOST_TILES:
        raise TabenError(f"{address}: needs more than the limit of {MOST_TILES:,} tiles")
    return Service(address, version, page, whole, tile)


def _rows(web: Web, service: Service) -> Iterator[Scan]:
    (width, height), channels = service.tile, 0
    for y in range(0, service.page.height, height):
        tiles = []
        for x in range(0, service.page.width, width):
            advance("Fetching", (y + height * x / service.page.width) / max(service.page.height, y + height))
            url = service.url(region := Box(x, y, x + width, y + height) & service.page)
            tiles.append(_exact(web.get(url), url, region))
        channels = channels or max(colours(tile.pixels).shape[2] for tile in tiles)
        if any(colours(tile.pixels).shape[2] > channels for tile in tiles):
            raise TabenError(f"{service.address}: gives some tiles in grey and some in colour")
        parts = [np.broadcast_to(colours(tile.pixels), (*tile.pixels.shape[:2], channels)) for tile in tiles]
        yield replace(tiles[0], pixels=np.hstack(parts))


def _exact(data: bytes, url: str, region: Box) -> Scan:
    scan = ScanFile.of(url, data).decode()
    if scan.pixels.shape[:2] != (region.height, region.width):
        raise Refused(f"{url}: the server does not give the image at its full resolution")
    return scan
