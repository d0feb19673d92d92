"""The concordance of a project's rubbings, for the window. It is made and searched in the librarian's process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from taben.app.workbench.lending import siblings
from taben.app.workbench.printing import write_plate
from taben.app.workbench.tasks import Address, desk_at
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.evidence import concordance
from taben.engine.evidence.concordance import Instance
from taben.engine.imaging.geometry import Mask
from taben.projects.plates.concordance import concordance as plate_of
from taben.projects.store.project import Project, Rubbing

SHOWN, MOST_LIKE = 400, 40
KEPT_RUBBINGS = 256


@dataclass(frozen=True)
class Search:
    """Whatever is given must hold."""

    project: Path
    rubbings: Sequence[Rubbing]
    readings: Sequence[str] = ()
    """Any of them."""
    components: Sequence[str] = ()
    shape: Mask | None = None


class Found(NamedTuple):
    rubbing: int
    instance: Instance


def find(search: Search) -> tuple[list[Found], int]:
    """The first of them, and how many there are."""
    found, owners = _searched(search)
    return [Found(owners[id(instance)], instance) for instance in found[:SHOWN]], len(found)


def print_plate(search: Search, path: Path, caption: str) -> None:
    if not (found := _searched(search)[0]):
        raise TabenError(tr("No sound character matches."))
    write_plate(path, plate_of(found), caption)


def _searched(search: Search) -> tuple[list[Instance], dict[int, int]]:
    """And the rubbing of each, by its `id`."""
    project, owners, every = Project(search.project), dict[int, int](), list[Instance]()
    for sibling in siblings(project, search.rubbings):
        if sibling.state.characters:
            every += (own := _instances(Address.of(project, sibling.rubbing), sibling.steps[-1].stamp.id))
            owners |= dict.fromkeys(map(id, own), sibling.rubbing.id)
    found = concordance.in_order(every)
    if search.readings:
        wanted = {id(one) for reading in search.readings for one in concordance.of_character(found, reading)}
        found = [one for one in found if id(one) in wanted]
    for component in search.components:
        found = concordance.with_component(found, component)
    if search.shape is not None:
        found = [one for one, _ in concordance.like_shape(found, search.shape)[:MOST_LIKE]]
    return found, owners


@lru_cache(KEPT_RUBBINGS)
def _instances(address: Address, step: int) -> list[Instance]:
    """Its last `step` tells the cache when the rubbing has changed."""
    witness, keys = desk_at(address).witness()
    return [replace(one, character=keys[one.character]) for one in concordance.instances(witness)]
