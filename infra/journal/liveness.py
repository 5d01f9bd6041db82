"""Whether a running Pi has a session open, or is at work in it. After a power cut the journal alone says so."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Place, Record
from pi_dogged.domain.state.model import State
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal

_FEEDER = "pi_dogged.feeder"
_FEEDER_START_S = 4
_CLOCK_SLACK_S = 5


def has_open_stream(journal: Journal, session: str) -> bool:
    return any(_is_open(journal, head) for head in journal.heads(session))


def open_states(journal: Journal, session: str, other_than: str = "") -> Iterator[State]:
    heads = (head for head in journal.heads(session) if head.stream != other_than)
    return (journal.state_at(head) for head in heads if _is_open(journal, head))


def pi_at_work(journal: Journal, session: str) -> f.SessionOpened | None:
    """The Pi that is running a loop or a turn there. One that merely has the session open is not at work."""
    states = open_states(journal, session)
    return next((state.host for state in states if state.live_goal or not state.agent.is_idle), None)


def is_abandoned(journal: Journal, state: State) -> bool:
    """The loop is live in the journal, but its Pi is gone."""
    return bool(state.live_goal and state.host.pid) and not pi_at_work(journal, state.session)


def await_starting_feeders(journal: Journal) -> None:
    """A feeder starts beside Pi's first request, so its stream can begin after the file does."""
    import psutil

    youngest = 0.0
    for process in psutil.process_iter(["cmdline"]):
        with suppress(psutil.Error):
            if (process.info["cmdline"] or [""])[-1] == _FEEDER and Home.of(process.environ()).journal == journal.path:
                youngest = max(youngest, process.create_time())
    time.sleep(max(0, min(_FEEDER_START_S, youngest + _FEEDER_START_S - time.time())))


def birth_of(pid: int) -> str:
    """Linux counts a process's start from the boot, so as a date it moves when the clock is set."""
    with suppress(OSError, IndexError):
        ticks = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19].decode()
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text()[:8]}-{ticks}"
    return ""


def _is_open(journal: Journal, head: Place) -> bool:
    opening = next(journal.records(head.stream, upto=1), None)
    tail = journal.records(head.stream, head.version - 20)  # The decisions on a closing are few.
    return bool(opening and not any(isinstance(last.event, f.SessionClosed) for last in tail) and _still_runs(opening))


def _still_runs(opening: Record) -> bool:
    """A command of ours, such as `dogged serve`, may outlive its stream by days, and is no Pi."""
    import psutil  # Slow to load, and `sessions` and `replay` need it only if a loop is live.

    if isinstance(opening.event, f.SessionOpened) and opening.event.pid and opening.event.mode != "cli":
        with suppress(psutil.Error):
            process = psutil.Process(opening.event.pid)
            if opening.event.birth:  # Ids are used again.
                is_the_same = opening.event.birth == birth_of(process.pid)
            else:
                is_the_same = process.create_time() <= opening.time + _CLOCK_SLACK_S
            return is_the_same and process.status() != psutil.STATUS_ZOMBIE
    return False
