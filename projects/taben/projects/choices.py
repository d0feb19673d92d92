"""What can be exported, and how. The command line lists these, so nothing heavy is imported here."""

from dataclasses import dataclass
from enum import StrEnum


class Product(StrEnum):
    MARKED = "marked"
    COMPARISON = "comparison"
    DISPUTED = "disputed"
    CLEAN = "clean"
    UNMARKED = "unmarked"
    OUTLINES = "outlines"
    TEXT = "text"
    DOCX = "docx"
    LEIDEN = "leiden"
    EPIDOC = "epidoc"
    PAGE = "page"
    SPREADSHEET = "spreadsheet"
    METHODS = "methods"


class Format(StrEnum):
    PNG = "png"
    TIFF = "tif"
    JPEG = "jpg"
    PDF = "pdf"


class HouseStyle(StrEnum):
    BRACKETS = "brackets"
    BOXED = "boxed"
    TORTOISE = "tortoise"


OWN_SUFFIXES = {
    Product.OUTLINES: "svg",
    Product.TEXT: "txt",
    Product.DOCX: "docx",
    Product.LEIDEN: "txt",
    Product.EPIDOC: "xml",
    Product.PAGE: "xml",
    Product.SPREADSHEET: "xlsx",
    Product.METHODS: "txt",
}
"""The others are pictures, in any `Format`."""


@dataclass(frozen=True)
class Choices:
    product: Product = Product.MARKED
    format: Format = Format.PNG
    width: float | None = None
    """Of the picture in print, in millimetres. None is true scale."""
    dpi: float | None = None
    """Of the scan, where its file states none or a wrong one."""
    title: str | None = None
    """A plate's caption, and an edition's heading."""
    style: HouseStyle = HouseStyle.BRACKETS
    run_on: bool = False

    @property
    def suffix(self) -> str:
        return f".{OWN_SUFFIXES.get(self.product, self.format)}"
