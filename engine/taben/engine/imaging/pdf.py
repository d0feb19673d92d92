"""The pages of a PDF album."""

import ctypes
from collections.abc import Callable
from dataclasses import replace
from typing import BinaryIO

import numpy as np
lazy import pypdfium2

from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Pixels, resize
from taben.engine.imaging.large import assemble, bands, shrunk
from taben.engine.imaging.scan import POINTS_PER_INCH, Scan, check_size

DRAWN_PAGE_DPI = 300
"""The resolution given to a page that holds no scan."""
THUMBNAIL, ALIKE = 48, 0.98


def open_pdf(file: BinaryIO, name: str) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(file, autoclose=True)
    except pypdfium2.PdfiumError as error:
        file.close()
        raise TabenError(f"{name}: the PDF is broken, or locked with a password") from error


def decode_page(page: pypdfium2.PdfPage, name: str, decode: Callable[[bytes], Scan]) -> Scan:
    """The scan itself where the page is nothing else. Otherwise the page as it is shown, at its largest scan's dpi."""
    scans, scale = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]), DRAWN_PAGE_DPI / POINTS_PER_INCH
    if image := max(scans, key=lambda scan: np.prod(scan.get_px_size()), default=None):
        left, bottom, right, top = image.get_bounds()
        scale = max(image.get_px_size()) / max(right - left, top - bottom, 1)
    width, height = (max(1, round(length * scale)) for length in page.get_size())
    check_size(name, width, height)
    dpi = (scale * POINTS_PER_INCH,) * 2
    if image and image.get_px_size() == (width, height) and (scan := _embedded(image, page, decode)):
        # A mask, an inversion, a turn or a stamp makes the page differ from its scan.
        small = shrunk(scan.pixels, max(1, min(width, height) // (4 * THUMBNAIL)))
        shown = _drawn(page, Box.of(small), Box.of(small))
        stored, shown = (resize(pixels.mean(2), THUMBNAIL, THUMBNAIL).ravel() for pixels in (small, shown))
        if stored.std() and shown.std() and np.corrcoef(stored, shown)[0, 1] > ALIKE:
            return replace(scan, dpi=dpi)
    whole = Box(0, 0, width, height)
    pixels = assemble((_drawn(page, whole, band) for band in bands(whole, "Opening")), height)
    grey = bool((pixels[::4, ::4] == pixels[::4, ::4, :1]).all())
    return Scan(
        assemble((pixels[band.slices][..., :1] for band in bands(whole, "Opening")), height) if grey else pixels, dpi
    )


def _embedded(image: pypdfium2.PdfImage, page: pypdfium2.PdfPage, decode: Callable[[bytes], Scan]) -> Scan | None:
    """At its own depth and with its profile, which drawing would lose."""
    data, (width, height) = bytes(image.get_data(decode_simple=True)), image.get_px_size()
    match image.get_filters(skip_simple=True), len(data) / (width * height):
        case ["DCTDecode" | "JPXDecode"], _:
            scan = decode(data)
        case [], 1 | 3 | 2 | 6 as size:
            deep = size in {2, 6}
            samples = np.frombuffer(data, ">u2" if deep else np.uint8).reshape(height, width, -1)
            scan = Scan(samples.astype(np.uint16 if deep else np.uint8))
        case _:
            return None
    spaces = pypdfium2.raw
    if scan.pixels.shape[:2] != (height, width) or image.get_metadata().colorspace == spaces.FPDF_COLORSPACE_INDEXED:
        return None
    length, profile = ctypes.c_size_t(), (ctypes.c_uint8 * (4 << 20))()
    if spaces.FPDFImageObj_GetIccProfileDataDecoded(image, page, profile, len(profile), length) and (
        bytes(profile[16:20]) == (b"GRAY" if scan.pixels.shape[2] < 3 else b"RGB ")
    ):
        return replace(scan, profile=bytes(profile)[: length.value])
    return scan


def _drawn(page: pypdfium2.PdfPage, whole: Box, band: Box) -> Pixels:
    # `page.render` rounds sizes up, which would resample the scan.
    bitmap = pypdfium2.PdfBitmap.new_native(band.width, band.height, pypdfium2.raw.FPDFBitmap_BGR)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, band.width, band.height)
    pypdfium2.raw.FPDF_RenderPageBitmap(bitmap, page, 0, -band.y0, whole.width, whole.height, 0, 0)
    return np.array(bitmap.to_numpy()[..., ::-1])
