"""One pass through the loop's own rules and jobs. We play Pi, whose one turn is to put the work in place."""

import itertools
import time
from collections.abc import Callable
from contextlib import closing, suppress
from queue import Empty, SimpleQueue

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Fact
from pi_dogged.domain.inputs.seed import Trust
from pi_dogged.domain.outputs.jobs import Job, jobs
from pi_dogged.domain.state.model import State
from pi_dogged.domain.supervision.feeder_options import FeederOptions
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.feeder import wire
from pi_dogged.feeder.intake import Intake
from pi_dogged.feeder.job_runner import JobRunner
from pi_dogged.feeder.session import Session
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import RefusedError
from pi_dogged.infra.journal.store import Journal
from pi_dogged.judging.remote_reviewer import RemoteReviewer
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.supervisor import Observer
from pi_dogged.runner.workplace import StoppedError

_POLL_S = 0.1


class Hearing:
    def __init__(self, home: Home, journal: Journal, session: str, plan: Plan, observer: Observer, stop: Stop) -> None:
        self._journal, self._plan, self._observer, self._stop = journal, plan, observer, stop
        self._stream, self._numbers, self._shown = f"{session}/judge", itertools.count(1), 0
        options = FeederOptions(session, plan.settings, given_seed=plan.seed)
        self._session = Session(journal, self._stream, Intake(home, journal, self._stream, options))
        self._done: SimpleQueue[tuple[Job | None, Fact | Exception] | None] = SimpleQueue()
        self._jobs = JobRunner(home, self._stream, lambda *done: self._done.put(done))
        self._reviewer = RemoteReviewer(plan, lambda: self._done.put(None))
        self._reviewers_numbers: set[int] = set()

    @property
    def state(self) -> State:
        return self._session.state

    def run(self, put_work_in_place: Callable[[], None]) -> State:
        """The folder holds the base when this is called."""
        with closing(self._reviewer):
            try:
                self._send(f.SessionOpened(self._plan.cwd, mode="judge"))
                self._send(wire.Entering("startup", None, "", (), Trust()))
                self._observer.announce(self.state)
                self._send(f.CommandReceived("goal start", "runner", text=self._plan.goal or ""))
                self._send(f.AgentStarted())
                if self.state.live_goal:
                    put_work_in_place()
                    for body in (f.TurnStarted(), f.TurnEnded(), f.AgentEnded(), wire.Stopping(queued=False)):
                        self._send(body)
            finally:
                self._jobs.finish(self.state)
        return self.state

    def _send(self, body: wire.Body) -> None:
        """And wait, as Pi would."""
        self._session.receive(wire.Message(next(self._numbers), time.time(), body))
        self._step()
        while self._session.holds_pi:
            with suppress(Empty):
                if done := self._done.get(timeout=_POLL_S):
                    if isinstance(done[1], Exception):
                        raise done[1]
                    self._session.finish_job(done[0], done[1], time.time())
            if said := self._reviewer.next_message():
                self._reviewers_numbers.add(number := next(self._numbers))
                self._session.receive(wire.Message(number, time.time(), said))
                self._done.put(None)
            self._step()

    def _step(self) -> None:
        if self._stop.reason:
            raise StoppedError
        session = self._session
        session.look_at_clock(time.time())
        line = session.flush(time.time())
        for number in self._reviewers_numbers & line.replies.keys():
            self._reviewer.tell(reply=line.replies[number])
        if line.view:
            self._reviewer.follow(line.view.review)
        self._jobs.run_only(jobs(session.state), session.state)
        news, self._shown = list(self._journal.records(self._stream, after=self._shown)), line.version
        if refusal := next((each.event for each in news if isinstance(each.event, d.CommandRefused)), None):
            raise RefusedError(refusal.reason)
        self._observer.show([each for each in news if not isinstance(each.event, d.GoalEnded)], session.state)
