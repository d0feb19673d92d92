"""Options that more than one command takes."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Weights = Annotated[Path | None, Option(help="Weights from `taben train`, in place of the shipped ones.")]
GuideFont = Annotated[Path | None, Option(help="A font whose glyphs guide the strokes, in place of Noto.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Model = Annotated[str, Option(help="The restorer: cinet, ciri, or orpaint, which needs only masks.")]
ReadingWeights = Annotated[
    Path | None, Option(help="A folder from `taben train` whose layout, encoders, language and cinet read the page.")
]

Scans = Annotated[list[str], Argument(metavar="PATH...", help="Scans, folders of them, or IIIF manifests.")]
Out = Annotated[Path, Option(help="The folder to write to.")]
Masks = Annotated[
    Path | None, Option(help="A folder with NAME.png for each scan, white for damage, or labelme's JSON.")
]
Readings = Annotated[Path | None, Option(help="A folder with NAME.json, PAGE NAME.xml or NAME.txt for each scan.")]
Corpus = Annotated[
    list[Path] | None, Option(help="Books, a folder of them or a corpus file, in place of your corpus. Repeatable.")
]
NoCorpus = Annotated[bool, Option("--no-corpus", help="Do not consult your corpus.")]
Text = Annotated[Path | None, Option(help="A file with the known text, to be aligned to the pages.")]
Encoding = Annotated[str, Option(help="Of the text files, such as gb18030 or big5.")]
LeftToRight = Annotated[bool, Option("--left-to-right", help="The columns run from the left.")]
