"""The loops that are live on this machine."""

from pi_dogged.domain.state.model import State
from pi_dogged.infra import locks
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.latest import latest
from pi_dogged.infra.journal.liveness import pi_at_work
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.steering.mailbox import Mailbox, sessions_with_mailbox


def live_loops(home: Home, journal: Journal) -> list[State]:
    """The oldest first."""
    found = (live_loop(home, journal, session) for session in sessions_with_mailbox(home))
    return sorted(filter(None, found), key=lambda state: state.live_goal.started if state.live_goal else 0)


def live_loop(home: Home, journal: Journal, session: str) -> State | None:
    if not (found := latest(journal, session)) or not found[1].live_goal:
        return None
    # Nobody listens while the feeder is being replaced, or the runner restarts Pi.
    lock = home.runner_lock(session)
    is_alive = Mailbox(home, session).ring(b"") or pi_at_work(journal, session)
    return found[1] if is_alive or (lock.exists() and locks.is_held(lock)) else None
