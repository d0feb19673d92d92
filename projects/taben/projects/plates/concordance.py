"""The plate of a concordance (字形表)."""

from collections.abc import Sequence
from itertools import batched

from taben.engine.evidence.concordance import PICTURE, Instance
from taben.engine.text.ids import UNREAD
from taben.projects.plates.finishing import Picture
from taben.projects.plates.tables import Row, table

ACROSS = 10
KEY = (
    "字形表　出處：拓本·行·字　＊程式所釋，未經核定\n"
    "Places are rubbing·line·character. ＊ Read by the program, and not confirmed."
)


def concordance(instances: Sequence[Instance]) -> Picture:
    """In the order given. There must be some."""
    numbers = {name: n for n, name in enumerate(sorted({instance.rubbing for instance in instances}), 1)}

    def label(one: Instance) -> str:
        guessed = "＊" * bool(one.reading and not one.confirmed)
        return f"{one.reading or UNREAD}{guessed}\n{numbers[one.rubbing]}·{one.line}·{one.place}"

    def row(some: tuple[Instance, ...]) -> Row:
        return [(one.picture, label(one)) for one in some], ""

    rubbings = "　".join(f"{number}: {name}" for name, number in numbers.items())
    return table(
        list(batched(instances, ACROSS, strict=False)), row, f"{KEY}\n{rubbings}", columns=ACROSS, cell=PICTURE
    )
