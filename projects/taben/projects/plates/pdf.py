"""A plate as a PDF whose page has the plate's size in print."""

import io
from dataclasses import replace
from pathlib import Path

lazy from pypdf import PdfWriter, generic

from taben.engine.errors import TabenError
from taben.engine.files import replacing
from taben.engine.imaging.encode import GENERATED, SIGNED, write_jpeg
from taben.engine.imaging.scan import POINTS_PER_INCH, Scan, colours

LARGEST_PAGE = 14_400
"""Points. Acrobat shows no larger."""


def write_pdf(path: Path, plate: Scan, title: str, *, generated: bool, rows: int | None = None) -> None:
    """`rows` of pixels make a page. What is left after the last whole page, if it is little, stays with that."""
    writer, (across, down), height = PdfWriter(), plate.dpi or (POINTS_PER_INCH,) * 2, len(plate.pixels)
    starts = list(range(0, max(height - (rows or 0) // 6, 1), rows or height))
    xmp = GENERATED if generated else SIGNED
    for start, end in zip(starts, [*starts[1:], height], strict=True):
        sheet = replace(plate, pixels=plate.pixels[start:end])
        size = sheet.pixels.shape[1] * POINTS_PER_INCH / across, (end - start) * POINTS_PER_INCH / down
        if max(size) > LARGEST_PAGE:
            raise TabenError(f"{path}: a PDF page can be at most 5.08 m long; choose a width, or TIFF")
        page = writer.add_blank_page(*size)
        images = _dictionary(Plate=_image(writer, sheet, xmp))
        page[generic.NameObject("/Resources")] = _dictionary(XObject=images)
        page[generic.NameObject("/Contents")] = _stream(writer, b"q %.4f 0 0 %.4f 0 0 cm /Plate Do Q" % size)
    writer.add_metadata({"/Title": title, "/Creator": "Taben"})
    writer.root_object[generic.NameObject("/Metadata")] = _stream(writer, xmp, Type="/Metadata", Subtype="/XML")
    with replacing(path) as part:
        writer.write(part)


def _image(writer: PdfWriter, sheet: Scan, xmp: bytes) -> generic.PdfObject:
    write_jpeg(sheet, (jpeg := io.BytesIO()).write, xmp)
    height, width, channels = colours(sheet.pixels).shape
    space: object = "/DeviceGray" if channels == 1 else "/DeviceRGB"
    if sheet.profile and sheet.profile[16:20] == (b"GRAY" if channels == 1 else b"RGB "):
        space = generic.ArrayObject([generic.NameObject("/ICCBased"), _stream(writer, sheet.profile, N=channels)])
    return _stream(
        writer,
        jpeg.getvalue(),
        Subtype="/Image",
        Width=width,
        Height=height,
        ColorSpace=space,
        BitsPerComponent=8,
        Filter="/DCTDecode",
    )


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
