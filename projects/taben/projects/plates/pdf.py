"""A plate as a PDF whose page has the plate's size in print."""

from dataclasses import replace
from pathlib import Path
from typing import IO, Any, BinaryIO, override

from pypdf import PdfWriter, generic

from taben.engine.errors import TabenError
from taben.engine.files import replacing
from taben.engine.imaging.encode import GENERATED, SIGNED, write_jpeg
from taben.engine.imaging.large import scratch_file
from taben.engine.imaging.scan import POINTS_PER_INCH, Scan, colours

LARGEST_PAGE = 14_400
"""Points. Acrobat shows no larger."""
CHUNK = 1 << 20


class _Spooled(generic.PdfObject):
    """A stream whose data wait in a file: a slab's take hundreds of megabytes."""

    def __init__(self, entries: generic.DictionaryObject, file: BinaryIO, chunks: range) -> None:
        self._entries, self._file, self._chunks = entries, file, chunks

    @override
    def write_to_stream(self, stream: IO[Any]) -> None:
        self._entries.write_to_stream(stream)
        stream.write(b"\nstream\n")
        self._file.seek(self._chunks.start)
        stream.writelines(self._file.read(min(CHUNK, self._chunks.stop - at)) for at in self._chunks)
        stream.write(b"\nendstream")


def write_pdf(path: Path, plate: Scan, title: str, *, generated: bool, rows: int | None = None) -> None:
    """`rows` of pixels make a page. What is left after the last whole page, if it is little, stays with that."""
    with scratch_file() as jpegs:
        writer = _document(path, plate, GENERATED if generated else SIGNED, rows, jpegs)
        writer.add_metadata({"/Title": title, "/Creator": "Taben"})
        with replacing(path) as part:
            writer.write(part)


def _document(path: Path, plate: Scan, xmp: bytes, rows: int | None, jpegs: BinaryIO) -> PdfWriter:
    writer, (across, down), height = PdfWriter(), plate.dpi or (POINTS_PER_INCH,) * 2, len(plate.pixels)
    starts = list(range(0, max(height - (rows or 0) // 6, 1), rows or height))
    for start, end in zip(starts, [*starts[1:], height], strict=True):
        sheet = replace(plate, pixels=plate.pixels[start:end])
        size = sheet.pixels.shape[1] * POINTS_PER_INCH / across, (end - start) * POINTS_PER_INCH / down
        if max(size) > LARGEST_PAGE:
            raise TabenError(f"{path}: a PDF page can be at most 5.08 m long; choose a width, or TIFF")
        page = writer.add_blank_page(*size)
        images = _dictionary(Plate=_image(writer, sheet, xmp, jpegs))
        page[generic.NameObject("/Resources")] = _dictionary(XObject=images)
        page[generic.NameObject("/Contents")] = _stream(writer, b"q %.4f 0 0 %.4f 0 0 cm /Plate Do Q" % size)
    writer.root_object[generic.NameObject("/Metadata")] = _stream(writer, xmp, Type="/Metadata", Subtype="/XML")
    return writer


def _image(writer: PdfWriter, sheet: Scan, xmp: bytes, jpegs: BinaryIO) -> generic.PdfObject:
    start = jpegs.tell()
    write_jpeg(sheet, jpegs.write, xmp)
    height, width, channels = colours(sheet.pixels).shape
    space: object = "/DeviceGray" if channels == 1 else "/DeviceRGB"
    if sheet.profile and sheet.profile[16:20] == (b"GRAY" if channels == 1 else b"RGB "):
        space = generic.ArrayObject([generic.NameObject("/ICCBased"), _stream(writer, sheet.profile, N=channels)])
    entries = _dictionary(
        Length=jpegs.tell() - start,
        Subtype="/Image",
        Width=width,
        Height=height,
        ColorSpace=space,
        BitsPerComponent=8,
        Filter="/DCTDecode",
    )
    return writer._add_object(_Spooled(entries, jpegs, range(start, jpegs.tell(), CHUNK)))


def _stream(writer: PdfWriter, data: bytes, **entries: object) -> generic.PdfObject:
    stream = generic.StreamObject()
    stream.set_data(data)
    stream.update(_dictionary(**entries))
    return writer._add_object(stream)  # pypdf has no public way to add a stream.


def _dictionary(**entries: object) -> generic.DictionaryObject:
    kinds = {str: generic.NameObject, int: generic.NumberObject}
    return generic.DictionaryObject(
        {
            generic.NameObject(f"/{key}"): kinds[type(value)](value) if type(value) in kinds else value
            for key, value in entries.items()
        }
    )
