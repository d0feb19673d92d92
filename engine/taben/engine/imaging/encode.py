"""Writing images, whole or not at all, and without holding a second copy."""

import zlib
from collections.abc import Callable
from contextvars import copy_context
from pathlib import Path
from typing import Any

import numpy as np
lazy import pyvips

from taben.engine.errors import TabenError
from taben.engine.files import naming, replacing
from taben.engine.imaging.geometry import Box, Mask
from taben.engine.imaging.large import assemble, bands, release, taken
from taben.engine.imaging.scan import MM_PER_INCH, Scan
from taben.engine.progress import advance

PNG_HEADER = 33
"""The bytes of the signature and the IHDR chunk."""
RESOLUTION_CHUNK = 21
LONGEST_JPEG, LARGEST_PLAIN_TIFF = 65_500, 3 << 30
GENERATED = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
   xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreatorTool="Taben"
   Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"/>
 </rdf:RDF>
</x:xmpmeta>"""
SIGNED = GENERATED[: GENERATED.index(b"\n   Iptc4xmpExt:D")] + GENERATED[GENERATED.rindex(b"/>") :]
"""Says only that Taben wrote the file."""


def write_image(path: Path, scan: Scan, *, generated: bool, signed: bool = False) -> None:
    """As PNG, TIFF or JPEG, by the suffix. XMP says that a model drew part of it if `generated`."""
    xmp = GENERATED if generated else SIGNED if signed else b""
    with replacing(path) as part, part.open("w+b") as file:
        match path.suffix.lower():
            case ".tif" | ".tiff":
                large = scan.pixels.nbytes > LARGEST_PLAIN_TIFF
                options = {"compression": "deflate", "level": 1, "resunit": "inch", "bigtiff": large}
                _encode(scan, "tiff", xmp, file.write, options, file)
            case ".jpg" | ".jpeg":
                write_jpeg(scan, file.write, xmp)
            case _:
                _encode(scan, "png", b"", _PngWriter(file.write, scan, xmp), {"compression": 1, "filter": "sub"})


def write_jpeg(scan: Scan, write: Callable[[bytes], int], xmp: bytes = b"") -> None:
    if max(scan.pixels.shape[:2]) > LONGEST_JPEG:
        raise TabenError(f"JPEG and PDF hold at most {LONGEST_JPEG:,} pixels a side; choose TIFF or PNG")
    _encode(scan, "jpeg", xmp, write, {"Q": 95, "subsample_mode": "off", "background": np.iinfo(scan.pixels.dtype).max})


def write_mask(path: Path, mask: Mask, *, signed: bool = False) -> None:
    parts = (taken(mask, band)[..., None] * np.uint8(255) for band in bands(Box.of(mask), "Writing"))
    write_image(path, Scan(assemble(parts, len(mask))), generated=False, signed=signed)


def is_signed(path: Path) -> bool:
    """Whether `write_image` wrote this PNG with XMP, and nothing has saved it since."""
    with naming(path), path.open("rb") as file:
        start = file.read(len(GENERATED) + 2 * PNG_HEADER)
    return GENERATED in start or SIGNED in start


def _encode(
    scan: Scan, kind: str, xmp: bytes, write: Callable[[bytes], int], options: dict[str, Any], seekable: Any = None
) -> None:
    pixels = np.ascontiguousarray(scan.pixels)
    deep, (height, width, channels) = pixels.dtype == np.uint16, pixels.shape
    space = ("grey16" if channels < 3 else "rgb16") if deep else ("b-w" if channels < 3 else "srgb")
    xres, yres = (dpi / MM_PER_INCH for dpi in scan.dpi or (MM_PER_INCH, MM_PER_INCH))
    image = pyvips.Image.new_from_memory(pixels.data, width, height, channels, "ushort" if deep else "uchar")
    image = image.copy(interpretation=space, xres=xres, yres=yres)
    for field, value in (("icc-profile-data", scan.profile), ("xmp-data", xmp)):
        if value:
            image.set_type(pyvips.GValue.blob_type, field, value)
    failures: list[BaseException] = []

    def guarded(call: Callable[..., Any]) -> Callable[..., Any]:
        """An exception cannot pass through libvips, which also calls from its own threads."""

        def run(*given: Any) -> Any:
            try:
                return context.copy().run(call, *given)
            except BaseException as error:
                failures.append(error)
                image.set_kill(True)
                return -1

        return run

    def progressed(_: object, state: Any) -> None:
        release(pixels)
        advance("Writing", state.percent / 100)

    context, target = copy_context(), pyvips.TargetCustom()
    target.on_write(guarded(write))
    if seekable:
        target.on_read(seekable.read)
        target.on_seek(guarded(seekable.seek))
    image.set_progress(True)
    image.signal_connect("eval", guarded(progressed))
    keep = pyvips.ForeignKeep.ICC | pyvips.ForeignKeep.XMP
    keep |= pyvips.ForeignKeep.EXIF if kind == "jpeg" and scan.dpi else 0  # Which is where it states the resolution.
    try:
        getattr(image, f"{kind}save_target")(target, keep=keep, **options)
    except pyvips.Error as error:
        failures.append(TabenError(f"the image could not be encoded as {kind.upper()}: {error.message}"))
    if failures:
        raise failures[0]


class _PngWriter:
    """Mends the header on its way to the file."""

    def __init__(self, write: Callable[[bytes], int], scan: Scan, xmp: bytes) -> None:
        self._write, self._measured, self._xmp = write, bool(scan.dpi), xmp
        self._header: bytes | None = b""

    def __call__(self, data: bytes) -> int:
        if self._header is None:
            return self._write(data)
        self._header = header = self._header + data
        if b"IDAT" in header:
            if not self._measured:  # libvips always states a resolution, and a made-up one prints at a false scale.
                start = header.index(b"\0\0\0\x09pHYs")
                header = header[:start] + header[start + RESOLUTION_CHUNK :]
            # XMP's specification asks for an uncompressed iTXt chunk; libvips writes a zTXt, which other readers miss.
            chunk = b"iTXtXML:com.adobe.xmp\0\0\0\0\0" + self._xmp
            framed = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) if self._xmp else b""
            self._write(header[:PNG_HEADER] + framed + header[PNG_HEADER:])
            self._header = None
        return len(data)
