"""The runner's one entry: a plan in, an outcome out. It prints nothing."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pi_dogged.domain.state.model import State
from pi_dogged.domain.supervision.plan import Plan, is_proven
from pi_dogged.infra import locks
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import RefusedError
from pi_dogged.infra.journal.liveness import pi_at_work
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.pi.rpc import find_pi
from pi_dogged.runner import stored_plans
from pi_dogged.runner.confinement import confinement
from pi_dogged.runner.outcome import RunOutcome, outcome_of
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.supervisor import Observer, Refused, Supervised, Supervisor

_ORPHAN_TIMEOUT_S = 10


def run_plan(home: Home, journal: Journal, plan: Plan, before: State, observer: Observer, stop: Stop) -> RunOutcome:
    """`before` is the session as it stands: a bare state with its id, for a new one."""
    nothing_to_do = plan.goal is None and is_proven(before)
    ended = Supervised(before)
    if not nothing_to_do:
        find_pi()
        if not Path(plan.cwd).is_dir():
            raise RefusedError(f"The session's folder {plan.cwd} no longer exists.")
        with confinement(home, before.session, Path(plan.cwd), plan.settings, observer.warn):
            ended = _supervise(home, journal, plan, before, observer, stop)
    has_no_goal_to_show = plan.goal is not None or not ended.state.branch.goal
    if isinstance(ended.mishap, Refused) and (has_no_goal_to_show or not ended.state.branch.checks):
        raise RefusedError(ended.mishap.reason)
    if not ended.state.entered:  # Pi never got as far as the session.
        ended = Supervised(before, ended.mishap)
    return outcome_of(journal, home, ended, plan.variables)


def _supervise(home: Home, journal: Journal, plan: Plan, before: State, observer: Observer, stop: Stop) -> Supervised:
    with _claimed(home, journal, before.session), ExitStack() as stack:

        def claim_again() -> None:
            """Whatever deleted the journal may have taken the lock and the plan too."""
            with suppress(locks.LockedError):
                stack.enter_context(locks.locked(home.runner_lock(before.session), timeout_s=0))
            stored_plans.save(home, before.session, plan)

        stored_plans.save(home, before.session, plan)
        journal.after_recovery.append(claim_again)
        stack.callback(journal.after_recovery.remove, claim_again)
        return Supervisor(home, journal, before, plan, observer, stop).run()


@contextmanager
def _claimed(home: Home, journal: Journal, session: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.locked(home.runner_lock(session), timeout_s=0.5))
        except locks.LockedError:
            raise RefusedError(f"Another dogged run is already working on session {session}.") from None
        deadline = time.monotonic() + _ORPHAN_TIMEOUT_S
        while pi := pi_at_work(journal, session):
            if not pi.supervised or time.monotonic() > deadline:
                raise RefusedError(f"Pi (pid {pi.pid}) is at work in session {session}. Pause or quit it first.")
            time.sleep(0.1)  # Its runner was killed, so it is being ended.
        yield
