"""Keeping a Pi alive and at work. The loop itself runs inside it, by the same rules as anywhere."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Record
from pi_dogged.domain.rules import supervision
from pi_dogged.domain.rules.supervision import Plan
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.units import duration
from pi_dogged.feeder.wire import Order
from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.journal.following import RunFollower
from pi_dogged.infra.journal.offline import record_offline
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.notifying import TIMEOUT_S as NOTIFY_TIMEOUT_S
from pi_dogged.infra.notifying import notify
from pi_dogged.infra.reaper import Reaper
from pi_dogged.runner.link import ORDER_COMMAND, Link
from pi_dogged.runner.signals import Stop

_START_PATIENCE_S = 60  # At the least: a short `--stall` is about the model and its tools.


class Display(Protocol):
    def show(self, news: list[Record], state: State) -> None: ...

    def announce(self, state: State) -> None:
        """The checks that are about to be run."""


@dataclass(frozen=True)
class Ended:
    state: State
    failure: str | None = None  # Pi's, or our own.
    refusal: str | None = None  # Why the loop did not start.
    lacks_checks: bool = False  # That is why.
    called_off: str | None = None  # By a signal, before the loop started.


class _PiLostError(Exception):
    """Its text says how."""


class _StandDownError(Exception):
    pass


class Supervisor:
    def __init__(self, journal: Journal, session: str, plan: Plan, file: str | None, display: Display, stop: Stop):
        self._journal, self._session, self._plan, self._display = journal, session, plan, display
        self._file, self._stop = file, stop
        self._reaper = Reaper(grace_s=2)
        self._follower = RunFollower(journal, session)
        self._link = Link(self._follower, self._reaper, self._take_news)
        self._begun = self._was_ready = False
        self._setbacks = supervision.Setbacks()
        self._refusal: str | None = None
        self._lacks_checks = False

    @property
    def _state(self) -> State:
        return self._follower.state

    def run(self) -> Ended:
        failure = None
        with closing(self._reaper):
            try:
                self._keep_going()
            except _StandDownError:
                pass
            except (DoggedError, OSError) as error:
                failure = str(error)
            finally:
                trouble = self._stand_down(self._stop.reason or (failure or "dogged run failed").splitlines()[0])
            failure = failure or trouble
            if failure and self._begun and self._state.settings.notify_command:
                notify(self._state, self._reaper, failure)
        if self._begun:
            return Ended(self._state, failure)
        return Ended(self._state, failure, self._refusal, self._lacks_checks, self._stop.reason)

    def _keep_going(self) -> None:
        interruption = None
        while True:
            order = Order(self._session, self._plan.settings, bool(self._plan.checks), restart=bool(interruption))
            self._link.launch(self._plan, order, Path(self._plan.cwd), self._state.host.file or self._file)
            try:
                self._start(interruption or "the machine or dogged run was restarted")
                self._watch()
                return
            except _PiLostError as lost:
                interruption = f"{lost} while {supervision.activity(self._state)}"
            self._end_pi()
            if self._begun and not self._state.live_goal:
                return
            self._pace_restart()

    def _start(self, interruption: str) -> None:
        commands = self._await(self._link.request("get_commands")).get("data", {}).get("commands", [])
        if ORDER_COMMAND not in (command["name"] for command in commands):  # An order would go to the model.
            raise DoggedError("Pi did not load the pi-dogged extension. See `dogged doctor`.")
        self._await(self._link.order(f.CommandReceived("goal status", "runner")))
        self._was_ready = True
        for command in supervision.preparations(self._plan, self._state, begun=self._begun):
            self._await(self._link.order(command))
        if not self._begun:
            if self._refusal:
                return
            self._lacks_checks = not self._state.branch.checks
            self._display.announce(self._state)
        if go := supervision.go_ahead(self._plan, self._state, begun=self._begun, interruption=interruption):
            self._await(self._link.order(go))

    def _watch(self) -> None:
        link, stall_s = self._link, self._plan.stall_s
        while self._state.live_goal:
            self._listen()
            if time.time() >= supervision.stall_time(self._state, link.last_activity, stall_s):
                self._break_stall()

    def _break_stall(self) -> None:
        link, before = self._link, self._link.run_boundaries
        silence = f"nothing happened for {duration(self._plan.stall_s)} while {supervision.activity(self._state)}"
        if reason := self._setbacks.reason_to_give_up:
            raise DoggedError(f"{reason}. The last time, {silence}.")
        what = f"{silence}, so that was aborted"
        link.order(f.CommandReceived("run recover", text=what))
        deadline = time.monotonic() + supervision.ABORT_PATIENCE_S
        while link.run_boundaries == before and self._state.live_goal:
            if time.monotonic() > deadline:
                raise _PiLostError(f"{silence}, and Pi had to be replaced")
            self._listen()

    def _await(self, response: Callable[[], dict[str, Any] | None]) -> dict[str, Any]:
        patience = max(self._plan.stall_s, 0 if self._was_ready else _START_PATIENCE_S)
        while not (found := response()):
            if time.time() - self._link.last_activity > max(patience, supervision.ABORT_PATIENCE_S):
                raise _PiLostError("Pi stopped answering, and was replaced")
            self._listen()
        return found

    def _listen(self) -> None:
        self._link.listen()
        if self._link.failure:
            raise self._link.failure
        if self._stop.reason:
            raise _StandDownError
        if self._link.pi_is_gone and self._link.pi:
            raise _PiLostError(self._link.pi.fate)

    def _pace_restart(self) -> None:
        pi = self._link.pi
        assert pi
        if self._stop.reason:
            raise _StandDownError
        self._setbacks = self._setbacks.after_death()
        if not self._was_ready and (pi.exit_code or 0) >= 0:
            raise DoggedError(f"Pi would not start. {pi.fate}.\n{pi.last_words}".strip())
        if reason := self._setbacks.reason_to_give_up:
            raise DoggedError(f"{reason}. {pi.fate}.\n{pi.last_words}".strip())
        deadline = time.monotonic() + self._setbacks.restart_delay_s
        while time.monotonic() < deadline:
            self._link.listen()
            if self._stop.reason:
                raise _StandDownError

    def _stand_down(self, reason: str) -> str | None:
        """Pause the loop if it is live, and end Pi. Returns what went wrong, such as a full disk."""
        pause = f.CommandReceived("goal pause", "runner", text=reason)
        try:
            try:
                self._let_pi_finish(pause)
            finally:
                self._end_pi()
            if self._state.live_goal and self._follower.place:  # Pi could not pause it.
                record_offline(self._journal, self._follower.place, self._state, pause)
                self._link.read_journal()
        except DoggedError as error:
            return str(error)
        return None

    def _let_pi_finish(self, pause: f.CommandReceived) -> None:
        link = self._link
        if not link.pi or link.pi_is_gone:
            return
        if self._state.live_goal and not link.failure:
            link.order(pause)
        self._linger(lambda: bool(link.failure) or self._is_at_rest(), supervision.ABORT_PATIENCE_S)
        is_frozen = self._state.live_goal and not link.failure
        if not is_frozen:
            link.pi.ask_to_exit()
            self._linger(lambda: link.pi_is_gone, NOTIFY_TIMEOUT_S + supervision.ABORT_PATIENCE_S)

    def _is_at_rest(self) -> bool:
        return not self._state.live_goal and self._state.run.phase == "idle"

    def _linger(self, done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not done() and not self._link.pi_is_gone and time.monotonic() < deadline:
            self._link.listen()

    def _end_pi(self) -> None:
        if self._link.pi:
            self._link.pi.end()
            self._link.read_journal()

    def _take_news(self, news: list[Record], state: State) -> None:
        for event in (record.event for record in news):
            self._begun |= isinstance(event, d.GoalStarted | d.GoalResumed | d.WorkInterrupted)
            self._setbacks = self._setbacks.after(event)
            if isinstance(event, d.CommandRefused):
                self._refusal = event.reason
            elif isinstance(event, f.SeedRead) and event.broken and not state.branch.goal:
                self._refusal = "\n".join(event.problems)
        self._display.show(news, state)
