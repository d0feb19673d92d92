"""Writing images."""

import zlib
from pathlib import Path

import numpy as np
lazy import pyvips

from taben.engine.errors import TabenError
from taben.engine.files import naming, write_atomically
from taben.engine.imaging.decode import MM_PER_INCH, Scan
from taben.engine.imaging.geometry import Mask

PNG_HEADER = 33
"""The bytes of the signature and the IHDR chunk."""
RESOLUTION_CHUNK = 21
GENERATED = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
   xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreatorTool="Taben"
   Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"/>
 </rdf:RDF>
</x:xmpmeta>"""

SIGNED = b"".join(line for line in GENERATED.splitlines(keepends=True) if b"DigitalSourceType" not in line).replace(
    b'"Taben"', b'"Taben"/>'
)


def write_png(path: Path, scan: Scan, *, generated: bool, signed: bool = False) -> None:
    """At the scan's own depth. Its XMP says that a model drew part if `generated`, or who wrote it if `signed`."""
    deep, grey = scan.pixels.dtype == np.uint16, scan.pixels.shape[2] < 3
    space = ("grey16" if grey else "rgb16") if deep else ("b-w" if grey else "srgb")
    xres, yres = (dpi / MM_PER_INCH for dpi in scan.dpi or (MM_PER_INCH, MM_PER_INCH))
    image = pyvips.Image.new_from_array(scan.pixels).copy(interpretation=space, xres=xres, yres=yres)
    if scan.profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", scan.profile)
    try:
        encoded = image.pngsave_buffer(compression=2, filter="sub", keep="icc")
    except pyvips.Error as error:
        raise TabenError(f"{path}: could not be encoded as PNG") from error
    if not scan.dpi:  # libvips always states a resolution, and a made-up one would print at a false scale.
        start = encoded.index(b"\0\0\0\x09pHYs")
        encoded = encoded[:start] + encoded[start + RESOLUTION_CHUNK :]
    write_atomically(path, _with_xmp(encoded, GENERATED if generated else SIGNED) if generated or signed else encoded)


def is_signed(path: Path) -> bool:
    """Whether `write_png` wrote this file with XMP, and nothing has saved it since."""
    with naming(path), path.open("rb") as file:
        start = file.read(len(GENERATED) + 2 * PNG_HEADER)
    return GENERATED in start or SIGNED in start


def _with_xmp(png: bytes, xmp: bytes) -> bytes:
    """XMP's own specification asks for an uncompressed iTXt chunk; libvips writes a zTXt, which other readers miss."""
    chunk = b"iTXtXML:com.adobe.xmp\0\0\0\0\0" + xmp
    framed = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return b"".join((png[:PNG_HEADER], framed, memoryview(png)[PNG_HEADER:]))


def write_mask(path: Path, mask: Mask, *, signed: bool = False) -> None:
    write_png(path, Scan(mask[..., None] * np.uint8(255)), generated=False, signed=signed)
