"""The one reader of image files: upright, at their own depth, with their profile and resolution."""

import hashlib
import io
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
lazy import pyvips
lazy from PIL import BmpImagePlugin, Jpeg2KImagePlugin

from taben.engine.errors import TabenError
from taben.engine.files import files_in, naming
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.large import assemble, bands
from taben.engine.imaging.pdf import decode_page, open_pdf
from taben.engine.imaging.scan import MM_PER_INCH, Scan, check_size
from taben.engine.progress import advance

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".jp2", ".j2k", ".webp", ".bmp", ".pdf")
MOST_PAGES = 5_000
CHUNK = 16 << 20
OPENCV_SIGNATURES = (b"BM", b"\x00\x00\x00\x0cjP  ", b"\xff\x4f\xff\x51")
"""BMP and JPEG 2000, which the binary build of libvips lacks."""


@dataclass(frozen=True)
class ScanFile:
    """Known by its content and not by its suffix, and never held whole. `name` is for messages."""

    name: str
    open: Callable[[], BinaryIO]

    @classmethod
    def read(cls, path: Path) -> ScanFile:
        def opened() -> BinaryIO:
            with naming(path):
                return path.open("rb")

        return cls(str(path), opened)

    @classmethod
    def of(cls, name: str, data: bytes) -> ScanFile:
        return cls(name, lambda: io.BytesIO(data))

    def chunks(self, doing: str) -> Iterator[bytes]:
        with naming(Path(self.name)), self.open() as file:
            size, _ = file.seek(0, io.SEEK_END), file.seek(0)
            while chunk := file.read(CHUNK):
                advance(doing, (file.tell() - len(chunk)) / size)
                yield chunk

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256()
        for chunk in self.chunks("Checking"):
            digest.update(chunk)
        return digest.hexdigest()

    def pages(self) -> list[int]:
        """The numbers that `decode` takes. A file past the limits is refused here."""
        if self._start.startswith(OPENCV_SIGNATURES):
            return [0]
        if self._start.startswith(b"%PDF"):
            with open_pdf(self.open(), self.name) as document:
                return list(range(self._checked_count(len(document))))
        with self._header(0) as first:
            tiff = first.get("vips-loader").startswith("tiff") and first.get_typeof("n-pages")
            count = self._checked_count(first.get("n-pages")) if tiff else 1
        sizes = []
        for page in range(count):
            with self._header(page) as header:
                sizes.append((header.width, header.height))
        return [page for page, size in enumerate(sizes) if not page or not _is_reduction(size, sizes[page - 1])]

    def decode(self, page: int = 0) -> Scan:
        if self._start.startswith(OPENCV_SIGNATURES):
            return self._decode_with_opencv()
        if self._start.startswith(b"%PDF"):
            with open_pdf(self.open(), self.name) as document:
                return decode_page(document[page], self.name, lambda data: ScanFile.of(self.name, data).decode())
        with self._header(page) as header:
            orientation = header.get("orientation") if header.get_typeof("orientation") else 1
        with self._header(page, "sequential" if orientation == 1 else "random") as image:
            return self._decode_with_vips(image, turned=orientation >= 5)

    @cached_property
    def _start(self) -> bytes:
        """Enough for any header, with its profile."""
        with naming(Path(self.name)), self.open() as file:
            if not (start := file.read(4 << 20)):
                raise TabenError(f"{self.name}: the file is empty")
            return start

    @contextmanager
    def _header(self, page: int, access: str = "random") -> Iterator[pyvips.Image]:
        pyvips.cache_set_max(0)  # It would keep each loader, and with it hundreds of a wide scan's rows.
        with self.open() as file:
            source = pyvips.SourceCustom()
            source.on_read(file.read)
            source.on_seek(lambda offset, whence: file.seek(offset, whence) if whence or offset >= 0 else -1)
            try:
                # Without `fail_on`, the missing half of a file decodes as grey.
                options = {"page": page} if page else {}
                image = pyvips.Image.new_from_source(source, "", fail_on="error", access=access, **options)
            except pyvips.Error as error:
                raise TabenError(f"{self.name}: not an image that Taben reads, or its header is broken") from error
            check_size(self.name, image.width, image.height)
            yield image

    def _decode_with_vips(self, image: pyvips.Image, *, turned: bool) -> Scan:
        profile = image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else None
        try:
            if image.interpretation in {"cmyk", "lab", "labs", "labq"}:
                image, profile = image.colourspace("srgb"), None
            if image.format not in {"uchar", "ushort"} or image.bands > 4:
                raise TabenError(f"{self.name}: has {image.bands} channels of {image.format}; save it as 8 or 16 bits")
            resolution = (image.yres, image.xres) if turned else (image.xres, image.yres)
            image, dtype = image.autorot(), np.uint8 if image.format == "uchar" else np.uint16
            region = pyvips.Region.new(image)
            parts = (
                np.frombuffer(region.fetch(0, band.y0, band.width, band.height), dtype).reshape(
                    band.height, band.width, -1
                )
                for band in bands(Box(0, 0, image.width, image.height), "Opening")
            )
            pixels = assemble(parts, image.height)
        except pyvips.Error as error:
            raise self._broken() from error
        if self._start.startswith(b"\x89PNG") and self._start.find(b"pHYs", 0, self._start.find(b"IDAT")) < 0:
            return Scan(pixels, None, profile)  # libvips would say 72 dpi.
        return Scan(pixels, _dpi(*resolution), profile)

    def _decode_with_opencv(self) -> Scan:
        bmp = self._start.startswith(b"BM")
        try:
            header = (BmpImagePlugin.BmpImageFile if bmp else Jpeg2KImagePlugin.Jpeg2KImageFile)(
                io.BytesIO(self._start)
            )
        except (OSError, SyntaxError, ValueError) as error:
            raise self._broken() from error
        check_size(self.name, *header.size)
        data = b"".join(self.chunks("Opening"))
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        except cv2.error as error:
            raise TabenError(f"{self.name}: is too large to decode in this format; save it as TIFF") from error
        if pixels is None:
            raise self._broken()
        pixels = pixels[..., None] if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
        across, down = header.info.get("dpi", (0, 0))
        profile = _bmp_profile(data) if bmp else _jp2_profile(self._start)
        return Scan(pixels, _dpi(across / MM_PER_INCH, down / MM_PER_INCH), profile)

    def _checked_count(self, pages: int) -> int:
        if pages > MOST_PAGES:
            raise TabenError(f"{self.name}: {pages:,} pages is over the limit of {MOST_PAGES:,}")
        return pages

    def _broken(self) -> TabenError:
        return TabenError(f"{self.name}: the image is broken or cut short")


def images_in(folder: Path) -> list[Path]:
    return [path for path in files_in(folder) if path.suffix.lower() in SUFFIXES]


def _dpi(across: float, down: float) -> tuple[float, float] | None:
    """From pixels a millimetre. libvips says 1 where the file says nothing."""
    return (across * MM_PER_INCH, down * MM_PER_INCH) if min(across, down) > 1 else None


def _is_reduction(size: tuple[int, int], before: tuple[int, int]) -> bool:
    """A pyramid's levels and a scanner's preview are stored as pages: the same shape, and at most half the size."""
    return 2 * size[0] <= before[0] + 1 and abs(size[0] * before[1] / before[0] - size[1]) <= 1.5


def _jp2_profile(start: bytes) -> bytes | None:
    """From a colour box whose method is 2 or 3."""
    box = re.search(rb"(....)colr[\x02\x03]..", start[: start.find(b"jp2c")], re.DOTALL)
    return start[box.end() : box.start() + int.from_bytes(box[1])] if box else None


def _bmp_profile(data: bytes) -> bytes | None:
    """From a version 5 header."""
    if data[70:74] != b"DEBM" or data[14] < 124:
        return None
    offset, size = struct.unpack_from("<2I", data, 126)
    return data[14 + offset :][:size]
