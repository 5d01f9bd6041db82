"""Whether a running Pi is journaling a session, and so may have written entries that are still on their way."""

from contextlib import suppress

import psutil

from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Place, Record
from pi_dogged.infra.journal.store import Journal

_FEEDER = "pi_dogged.feeder"
_CLOCK_SLACK_S = 5


def has_open_stream(journal: Journal, session: str) -> bool:
    return any(_is_open(journal, head) for head in journal.heads(session))


def has_feeder(session: str) -> bool:
    """A feeder starts beside Pi's first request, so its stream can begin after the file does."""
    commands = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
    return any(command[-2:-1] == [_FEEDER] and command[-1].startswith(f"{session}/") for command in commands)


def _is_open(journal: Journal, head: Place) -> bool:
    opening = next(journal.records(head.stream, upto=1), None)
    if not opening or not _still_runs(opening):
        return False
    # The decisions on a closing are few.
    return not any(isinstance(last.event, f.SessionClosed) for last in journal.records(head.stream, head.version - 20))


def _still_runs(opening: Record) -> bool:
    if isinstance(opening.event, f.SessionOpened) and opening.event.pid:
        with suppress(psutil.Error):
            process = psutil.Process(opening.event.pid)
            is_the_same = process.create_time() <= opening.time + _CLOCK_SLACK_S  # Ids are used again.
            return is_the_same and process.status() != psutil.STATUS_ZOMBIE
    return False
