"""Finishes a swap whose owner died. Run as a module, this is what the reaper does after its sweep."""

import os
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pi_dogged.infra.config.home import Home
from pi_dogged.infra.locks import LockedError, locked
from pi_dogged.infra.originals.place import Place

_PATIENCE_S = 1  # The reaper may be at it. A longer wait means that the owner is alive.


def recover(cwd: Path, home: Home) -> str | None:
    """What to tell the user, if a swap in this folder was interrupted."""
    notices = [_notice(place) for place, files in _places(cwd.resolve(), home) if any(map(os.path.exists, files))]
    return " ".join(filter(None, notices)) or None


@lru_cache(maxsize=1)  # The feeder asks at every stop.
def _places(cwd: Path, home: Home) -> list[tuple[Place, tuple[Path, Path]]]:
    places = (Place.of(folder, home) for folder in (cwd, *cwd.parents))
    return [(place, (place.plan, place.notice)) for place in places]


def _notice(place: Place) -> str | None:
    from pi_dogged.infra.originals.errors import explained
    from pi_dogged.infra.originals.swapping import finish_interrupted

    with explained(), suppress(LockedError), locked(place.lock, timeout_s=_PATIENCE_S):
        finish_interrupted(place)
        if place.notice.exists():
            notice = place.notice.read_text(encoding="utf-8")
            place.notice.unlink()
            return notice
    return None


if __name__ == "__main__":
    from pi_dogged.infra.originals.swapping import finish_interrupted

    with locked(Place(Path(sys.argv[1])).lock, timeout_s=10):
        finish_interrupted(Place(Path(sys.argv[1])))
