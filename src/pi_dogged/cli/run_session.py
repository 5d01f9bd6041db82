"""Which session `dogged run` works on."""

import uuid

from pi_dogged.cli.journal_access import find_session
from pi_dogged.cli.output import BadInput
from pi_dogged.domain.state.model import State
from pi_dogged.domain.supervision import plan as supervision
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.store import Journal
from pi_dogged.runner import stored_plans

LATEST = "\0"


def choose(home: Home, journal: Journal, resume: str | None, given: Plan, stall: float | None) -> tuple[State, Plan]:
    """The session as it stands, which is a bare state for a new one, and what to do there."""
    if resume is None:
        return State(session=str(uuid.uuid4())), given
    with Index(journal) as index:
        if resume == LATEST:
            state = index.state(stored_plans.latest_resumable(home, index, given.cwd) or find_session(index, None))
        elif home.runner_plan(resume).exists() and not index.session(resume):  # Pi never got to open it.
            state = State(session=resume)
        else:
            state = index.state(find_session(index, resume))
    plan = supervision.resumed(stored_plans.load(home, state.session), given, stall, state)
    if plan.goal is None and not state.branch.goal:
        raise BadInput(f"Session {state.session} has no goal to resume. Give one as GOAL.")
    if plan.say and (plan.goal is not None or state.status == "passed"):
        raise BadInput(f"Session {state.session} has no unfinished goal for --say to go to. Put the words in a GOAL.")
    return state, plan
