"""Which session `dogged run` works on, and making sure that nobody else does."""

import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pi_dogged.cli.output import BadInput
from pi_dogged.cli.reading import find_session
from pi_dogged.domain.rules import supervision
from pi_dogged.domain.rules.supervision import Plan
from pi_dogged.domain.state import State
from pi_dogged.infra import locks
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.sittings import pi_at_work
from pi_dogged.infra.journal.store import Journal
from pi_dogged.runner import plans

LATEST = "\0"
_ORPHAN_PATIENCE_S = 10


def choose(home: Home, journal: Journal, resume: str | None, given: Plan, stall: float | None) -> tuple[State, Plan]:
    """The session as it stands, which is a bare state for a new one, and what to do there."""
    if resume is None:
        return State(session=str(uuid.uuid4())), given
    with Index(journal) as index:
        if resume == LATEST:
            state = index.state(plans.latest_resumable(home, index, given.cwd) or find_session(index, None))
        elif home.runner_plan(resume).exists() and not index.session(resume):  # Pi never got to open it.
            state = State(session=resume)
        else:
            state = index.state(find_session(index, resume))
    plan = supervision.resumed(plans.load(home, state.session), given, stall, state)
    if plan.goal is None and not state.branch.goal:
        raise BadInput(f"Session {state.session} has no goal to resume. Give one as GOAL.")
    return state, plan


@contextmanager
def claimed(home: Home, journal: Journal, session: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.locked(home.runner_lock(session), patience_s=0.5))
        except locks.LockedError:
            raise BadInput(f"Another dogged run is already working on session {session}.") from None
        deadline = time.monotonic() + _ORPHAN_PATIENCE_S
        while pi := pi_at_work(journal, session):
            if not pi.supervised or time.monotonic() > deadline:
                raise BadInput(f"Pi (pid {pi.pid}) is at work in session {session}. Pause or quit it first.")
            time.sleep(0.1)  # Its runner was killed, so it is being ended.
        yield
