"""The one reader of image files: upright, at their own depth, with their profile and resolution."""

import hashlib
import struct
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
lazy import pypdfium2
lazy import pyvips

from taben.engine.errors import TabenError
from taben.engine.files import files_in, read_bytes
from taben.engine.imaging.geometry import Mask, Pixels

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".jp2", ".j2k", ".webp", ".bmp", ".pdf")
MOST_PIXELS = 2_500_000_000
MOST_PAGES = 5_000
MOST_LABELS = 16
MM_PER_INCH = 25.4
POINTS_PER_INCH = 72
DRAWN_PAGE_DPI = 300
"""The resolution given to a PDF page that holds no scan."""
OPENCV_SIGNATURES = (b"BM", b"\x00\x00\x00\x0cjP  ", b"\xff\x4f\xff\x51")
"""BMP and JPEG 2000, which the binary build of libvips lacks."""


@dataclass(frozen=True)
class Scan:
    pixels: Pixels
    dpi: tuple[float, float] | None = None
    profile: bytes | None = None


@dataclass(frozen=True)
class ScanFile:
    """A file's bytes, known by their content and not by their suffix. `name` is for messages."""

    name: str
    data: bytes

    @classmethod
    def read(cls, path: Path) -> ScanFile:
        return cls(str(path), read_bytes(path))

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def pages(self) -> list[int]:
        """The numbers that `decode` takes."""
        if self.data.startswith(OPENCV_SIGNATURES):
            return [0]
        if self._is_pdf:
            with self._pdf() as document:
                return list(range(self._checked_count(len(document))))
        first = self._header(0)
        if not first.get("vips-loader").startswith("tiff") or not first.get_typeof("n-pages"):
            return [0]
        headers = [self._header(page) for page in range(self._checked_count(first.get("n-pages")))]
        return [page for page, header in enumerate(headers) if not page or not _is_reduction(header, headers[page - 1])]

    def decode(self, page: int = 0) -> Scan:
        if self.data.startswith(OPENCV_SIGNATURES):
            return self._decode_with_opencv()
        return self._decode_pdf(page) if self._is_pdf else self._decode_with_vips(page)

    @property
    def _is_pdf(self) -> bool:
        return self.data.startswith(b"%PDF")

    def _header(self, page: int) -> pyvips.Image:
        if not self.data:
            raise TabenError(f"{self.name}: the file is empty")
        try:
            # Without `fail_on`, the missing half of a file decodes as grey.
            options = {"page": page} if page else {}
            return pyvips.Image.new_from_source(
                pyvips.Source.new_from_memory(self.data), "", fail_on="error", **options
            )
        except pyvips.Error as error:
            raise TabenError(f"{self.name}: not an image that Taben reads, or its header is broken") from error

    def _decode_with_vips(self, page: int) -> Scan:
        image = self._header(page)
        self._check_size(image.width, image.height)
        profile = image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else None
        try:
            if image.interpretation in {"cmyk", "lab", "labs", "labq"}:
                image, profile = image.colourspace("srgb"), None
            if image.format not in {"uchar", "ushort"} or image.bands > 4:
                raise TabenError(f"{self.name}: has {image.bands} channels of {image.format}; save it as 8 or 16 bits")
            turned = image.get_typeof("orientation") and image.get("orientation") >= 5
            resolution = (image.yres, image.xres) if turned else (image.xres, image.yres)
            image = image.autorot()
            pixels = image.numpy().reshape(image.height, image.width, image.bands)
        except pyvips.Error as error:
            raise self._broken() from error
        if self.data.startswith(b"\x89PNG") and self.data.find(b"pHYs", 0, self.data.find(b"IDAT")) < 0:
            return Scan(pixels, None, profile)  # libvips would say 72 dpi.
        return Scan(pixels, _dpi(*resolution), profile)

    def _decode_with_opencv(self) -> Scan:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            pixels = cv2.imdecode(np.frombuffer(self.data, np.uint8), cv2.IMREAD_UNCHANGED)
        except cv2.error as error:
            raise TabenError(f"{self.name}: over the limit of 1,073 megapixels for BMP and JPEG 2000") from error
        if pixels is None:
            raise self._broken()
        pixels = pixels[..., None] if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
        per_metre = struct.unpack_from("<2i", self.data, 38) if self.data.startswith(b"BM") else (0, 0)
        return Scan(pixels, _dpi(per_metre[0] / 1000, per_metre[1] / 1000))

    def _pdf(self) -> pypdfium2.PdfDocument:
        try:
            return pypdfium2.PdfDocument(self.data)
        except pypdfium2.PdfiumError as error:
            raise TabenError(f"{self.name}: the PDF is broken, or locked with a password") from error

    def _decode_pdf(self, number: int) -> Scan:
        """The page as it is shown, at the resolution of its largest scan."""
        with self._pdf() as document:
            page = document[number]
            scans = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
            scale = DRAWN_PAGE_DPI / POINTS_PER_INCH
            if scan := max(scans, key=lambda scan: np.prod(scan.get_px_size()), default=None):
                left, bottom, right, top = scan.get_bounds()
                scale = max(scan.get_px_size()) / max(right - left, top - bottom)
            width, height = (round(length * scale) for length in page.get_size())
            self._check_size(width, height)
            # `page.render` rounds sizes up, which would resample the scan.
            bitmap = pypdfium2.PdfBitmap.new_native(width, height, pypdfium2.raw.FPDFBitmap_BGR)
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            pypdfium2.raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, 0)
            pixels = bitmap.to_numpy()[..., ::-1]
            grey = bool((pixels == pixels[..., :1]).all())
            return Scan((pixels[..., :1] if grey else pixels).copy(), (scale * POINTS_PER_INCH,) * 2)

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MOST_PIXELS:
            raise TabenError(
                f"{self.name}: {width:,} × {height:,} is over the limit of {MOST_PIXELS // 10**6:,} megapixels"
            )

    def _checked_count(self, pages: int) -> int:
        if pages > MOST_PAGES:
            raise TabenError(f"{self.name}: {pages:,} pages is over the limit of {MOST_PAGES:,}")
        return pages

    def _broken(self) -> TabenError:
        return TabenError(f"{self.name}: the image is broken or cut short")


def _dpi(across: float, down: float) -> tuple[float, float] | None:
    """From pixels a millimetre. libvips says 1 where the file says nothing."""
    return (across * MM_PER_INCH, down * MM_PER_INCH) if min(across, down) > 1 else None


def _is_reduction(page: pyvips.Image, before: pyvips.Image) -> bool:
    """A pyramid's levels and a scanner's preview are stored as pages: the same shape, and at most half the size."""
    return bool(
        2 * page.width <= before.width + 1 and abs(page.width * before.height / before.width - page.height) <= 1.5
    )


def images_in(folder: Path) -> list[Path]:
    return [path for path in files_in(folder) if path.suffix.lower() in SUFFIXES]


def colours(pixels: Pixels) -> Pixels:
    """A view without the alpha channel."""
    return pixels[..., : 1 if pixels.shape[2] < 3 else 3]


def read_mask(path: Path, scan: Scan) -> Mask:
    """The damage marked for `scan`: what is white on black, or whatever is painted on a transparent layer."""
    pixels = ScanFile.read(path).decode().pixels
    (height, width, channels), wanted = pixels.shape, scan.pixels.shape
    if (height, width) != wanted[:2]:
        raise TabenError(f"{path}: the mask is {width} × {height}, but its image is {wanted[1]} × {wanted[0]}")
    marks = colours(pixels).max(2)
    if channels in {2, 4} and not (painted := pixels[..., -1] > 0).all():
        black_and_white = painted.any() and not marks[painted].all() and marks[painted].any()
        marks = marks * painted if black_and_white else pixels[..., -1]
    levels = np.unique(marks)
    if not levels[-1]:
        raise TabenError(f"{path}: the mask is empty; paint the damage white")
    # A few values are labels or colours, all of them damage. Many are the soft edge of a brush.
    mask: Mask = marks > (0 if not levels[0] and len(levels) <= MOST_LABELS else levels[-1] // 2)
    if mask.mean() > 0.6 and np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 0.75:
        raise TabenError(f"{path}: the mask covers nearly everything, as if inverted; paint the damage white on black")
    return mask
