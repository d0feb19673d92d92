"""The restorers, by name."""

from collections.abc import Callable

from taben.engine.cinet.restorer import CinetRestorer
from taben.engine.ciri.restorer import CiriRestorer
from taben.engine.errors import TabenError
from taben.engine.orpaint.restorer import OrpaintRestorer
from taben.engine.restoring.values import Restorer, Settings

RESTORERS: dict[str, Callable[[Settings], Restorer]] = {
    restorer.model: restorer for restorer in (CinetRestorer, CiriRestorer, OrpaintRestorer)
}


def open_restorer(settings: Settings) -> Restorer:
    if settings.model not in RESTORERS:
        raise TabenError(f"there is no model {settings.model!r}; this release has: {', '.join(RESTORERS)}")
    return RESTORERS[settings.model](settings)
