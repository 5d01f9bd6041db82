"""The restore in progress, and how events move it on."""

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.structs import replace


class Restoring(Struct, frozen=True):
    started: d.RestoreStarted
    preview: f.RestorePreviewed | None = None
    confirmed: bool = False


def evolve_restoring(restoring: Restoring | None, event: Event) -> Restoring | None:
    match event:
        case d.RestoreStarted():
            return Restoring(event)
        case f.RestorePreviewed() if restoring:
            return None if event.problem or event.dry_run else replace(restoring, preview=event)
        case d.RestoreConfirmed() if restoring:
            return replace(restoring, confirmed=True)
        case d.RestoreCancelled() | f.FilesRestored():
            return None
    return restoring
