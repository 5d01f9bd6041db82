"""Finding a live loop, steering it, and learning from the journal what came of that."""

import os
import time

from pi_dogged.domain.config.limits import message_problem
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.state.model import State
from pi_dogged.infra import locks
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.liveness import pi_at_work
from pi_dogged.infra.journal.lookups import latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.steering.mailbox import Mailbox, sessions_with_mailbox

ANSWER_TIMEOUT_S = 30
_POLL_S = 0.02
_LIVENESS_EVERY_S = 0.5
ACKNOWLEDGEMENTS: dict[f.SteeringAction, str] = {
    "say": "The model gets the message before its next request.",
    "pause": "The loop is paused.",
    "stop": "The loop is stopped.",
    "skip": "The wait is skipped.",
}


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


class SteeringRefusedError(DoggedError):
    """No loop is live, or it turned the request down."""


def steer(home: Home, journal: Journal, session: str, action: f.SteeringAction, origin: str, text: str = "") -> str:
    """Returns the acknowledgement, once the request is in the journal."""
    if action == "say" and (problem := message_problem(text)):
        raise SteeringRefusedError(f"Refused: {problem}.")
    not_live = SteeringRefusedError(f"No loop is live in session {session}.")
    if not live_loop(home, journal, session):
        raise not_live
    steering, expires = f.SteeringReceived(os.urandom(8).hex(), action, origin, text), time.time() + ANSWER_TIMEOUT_S
    position, looked, is_live = journal.last_position(), time.time(), True
    with Mailbox(home, session).posted(steering, expires):
        while True:
            news = list(journal.all_records(after=position))
            if _is_answered([record for record in news if record.session == session], steering):
                return ACKNOWLEDGEMENTS[action]
            if not is_live:
                raise not_live
            if time.time() > expires + 1:
                raise DoggedError(f"The loop did not answer in {ANSWER_TIMEOUT_S} s, so the request was withdrawn.")
            time.sleep(_POLL_S)
            if time.time() - looked > _LIVENESS_EVERY_S:
                looked, is_live = time.time(), bool(live_loop(home, journal, session))


def _is_answered(records: list[Record], steering: f.SteeringReceived) -> bool:
    """A fact and its decisions are appended together."""
    events = [record.event for record in records]
    if steering not in events:
        return False
    if isinstance(answer := next(iter(events[events.index(steering) + 1 :]), None), d.CommandRefused):
        raise SteeringRefusedError(answer.reason)
    return True
