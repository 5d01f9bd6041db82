"""Keeping a Pi alive and at work. `domain/supervision` decides each step, and the loop itself runs inside Pi."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision import decide as s
from pi_dogged.domain.supervision.feeder_options import FeederOptions
from pi_dogged.domain.supervision.plan import Plan, setup_commands, start_command
from pi_dogged.domain.text.status import activity
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.following import RunFollower
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import record_offline
from pi_dogged.infra.process.notify_command import TIMEOUT_S as NOTIFY_TIMEOUT_S
from pi_dogged.infra.process.notify_command import notify
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.steering.mailbox import Mailbox
from pi_dogged.runner.confinement import launchable
from pi_dogged.runner.connection import RUNNER_COMMAND, PiConnection, RpcMessage
from pi_dogged.runner.signals import Stop

NO_CHECKS = (
    'There are no checks. Give one, such as --check tests="npm test", or list them in .pi/gauntlet.json.'
    " If Pi does not trust the project yet, add: -- --approve"
)


class Observer(Protocol):
    def show(self, news: list[Record], state: State) -> None: ...

    def announce(self, state: State) -> None:
        """The checks that are about to be run."""

    def warn(self, text: str) -> None: ...


@dataclass(frozen=True)
class Failed:
    reason: str  # Pi's, or our own.


@dataclass(frozen=True)
class Refused:
    """The loop would not start."""

    reason: str


@dataclass(frozen=True)
class Cancelled:
    """By a signal, before the loop started."""

    reason: str


Mishap = Failed | Refused | Cancelled


class Supervised(NamedTuple):
    """How the supervision ended. Without a mishap, the state says it all."""

    state: State
    mishap: Mishap | None = None


class _PiLostError(Exception):
    """Its text says how."""


class _StoppedError(Exception):
    pass


class Supervisor:
    def __init__(self, home: Home, journal: Journal, before: State, plan: Plan, observer: Observer, stop: Stop) -> None:
        self._home, self._mailbox = home, Mailbox(home, before.session)
        self._journal, self._before, self._plan, self._observer, self._stop = journal, before, plan, observer, stop
        self._reaper = Reaper(grace_s=2)
        self._follower = RunFollower(journal, before.session)
        self._connection = PiConnection(self._follower, self._reaper, self._take_news)
        self._progress = s.Progress()
        self._refusal: str | None = None

    @property
    def _state(self) -> State:
        return self._follower.state

    def run(self) -> Supervised:
        failure = None
        with closing(self._reaper):
            try:
                self._run_pis()
            except _StoppedError:
                pass
            except (DoggedError, OSError) as error:
                failure = str(error)
            finally:
                trouble = self._shut_down(self._stop.reason or (failure or "dogged run failed").splitlines()[0])
                self._mailbox.remove()
            failure = failure or trouble
            if failure and self._progress.begun and self._state.settings.notify_command:
                notify(self._state, {}, self._reaper, failure)
        if failure or self._progress.begun:
            return Supervised(self._state, Failed(failure) if failure else None)
        if self._refusal:
            return Supervised(self._state, Refused(self._refusal))
        return Supervised(self._state, Cancelled(self._stop.reason) if self._stop.reason else None)

    def _run_pis(self) -> None:
        interruption = None
        while True:
            last = self._state if self._state.entered else self._before
            plan = launchable(self._home, self._plan, last, self._observer.warn)
            aside = plan.seed, plan.project, plan.batch, plan.batch_budget
            options = FeederOptions(self._before.session, plan.settings, bool(plan.checks), bool(interruption), *aside)
            self._connection.launch(plan, options, Path(plan.cwd), self._state.host.file or self._before.host.file)
            try:
                self._start(interruption or "the machine or dogged run was restarted")
                self._watch()
                return
            except _PiLostError as lost:
                step = self._after_loss(f"{lost} while {activity(self._state)}")
            if not isinstance(step, s.Restart):
                return
            self._progress = replace(self._progress, setbacks=self._progress.setbacks.after_death())
            self._sleep(step.delay_s)
            interruption = step.interruption

    def _start(self, interruption: str) -> None:
        commands = self._await(self._connection.request("get_commands")).get("data", {}).get("commands", [])
        if RUNNER_COMMAND not in (command["name"] for command in commands):  # A command would go to the model.
            raise DoggedError("Pi did not load the pi-dogged extension. See `dogged doctor`.")
        self._command(f.CommandReceived("goal status", "runner"))
        self._progress = replace(self._progress, pi_has_started=True)
        for command in setup_commands(self._plan, self._state, begun=self._progress.begun):
            self._command(command)
        if not self._progress.begun:
            if self._refusal:
                return
            if not self._state.branch.checks:
                self._refusal = NO_CHECKS
                return
            self._observer.announce(self._state)
        if start := start_command(self._plan, self._state, begun=self._progress.begun, interruption=interruption):
            self._command(start)

    def _watch(self) -> None:
        while not isinstance(step := self._next_step(s.Watching(self._connection.last_activity)), s.Finish):
            if isinstance(step, s.Interrupt):
                self._interrupt(step)
            self._poll()

    def _interrupt(self, step: s.Interrupt) -> None:
        before, status = self._connection.run_boundaries, s.Interrupting(time.time(), step.silence)
        self._connection.send_command(f.CommandReceived("run recover", text=step.explanation))
        while self._connection.run_boundaries == before and isinstance(self._next_step(status), s.Wait):
            self._poll()

    def _command(self, command: f.CommandReceived) -> None:
        self._await(self._connection.send_command(command))

    def _await(self, response: Callable[[], RpcMessage | None]) -> RpcMessage:
        while not (found := response()):
            self._next_step(s.Requesting(self._connection.last_activity))
            self._poll()
        return found

    def _after_loss(self, cause: str) -> s.Step:
        self._end_pi()
        pi = self._connection.pi
        assert pi
        if self._stop.reason:
            raise _StoppedError
        return self._next_step(s.Exited(cause, pi.exit_code or 0, pi.fate, pi.last_words))

    def _next_step(self, status: s.PiStatus) -> s.Step:
        """Raises for the steps that end this Pi."""
        self._progress = self._progress.looked(time.time())
        step = s.next_step(self._state, self._progress, status, self._progress.last_look, self._plan.stall_s)
        if isinstance(step, s.GiveUp):
            raise DoggedError(step.reason)
        if isinstance(step, s.Replace):
            raise _PiLostError(step.cause)
        return step

    def _poll(self) -> None:
        self._connection.poll()
        if self._connection.failure:
            raise self._connection.failure
        if self._stop.reason:
            raise _StoppedError
        if self._connection.pi_is_gone and self._connection.pi:
            raise _PiLostError(self._connection.pi.fate)

    def _sleep(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._connection.poll()
            self._read_mailbox()
            if self._stop.reason or (self._progress.begun and not self._state.live_goal):
                raise _StoppedError

    def _read_mailbox(self) -> None:
        """Between two Pis there is no feeder to do it."""
        with self._mailbox.taking(time.time()) as requests:
            for request in requests if self._follower.place else ():
                assert self._follower.place
                record_offline(self._journal, self._follower.place, self._state, request)
                self._connection.read_journal()

    def _shut_down(self, reason: str) -> str | None:
        """Pause the loop if it is live, and end Pi. Returns what went wrong, such as a full disk."""
        pause = f.CommandReceived("goal pause", "runner", text=reason)
        try:
            try:
                self._let_pi_finish(pause)
            finally:
                self._end_pi()
            if self._state.live_goal and self._follower.place:  # Pi could not pause it.
                record_offline(self._journal, self._follower.place, self._state, pause)
                self._connection.read_journal()
        except DoggedError as error:
            return str(error)
        return None

    def _let_pi_finish(self, pause: f.CommandReceived) -> None:
        connection = self._connection
        if not connection.pi or connection.pi_is_gone:
            return
        if self._state.live_goal and not connection.failure:
            connection.send_command(pause)
        self._poll_until(lambda: bool(connection.failure) or self._is_at_rest(), s.ABORT_TIMEOUT_S)
        is_frozen = self._state.live_goal and not connection.failure
        if not is_frozen:
            connection.pi.ask_to_exit()
            self._poll_until(lambda: connection.pi_is_gone, NOTIFY_TIMEOUT_S + s.ABORT_TIMEOUT_S)

    def _is_at_rest(self) -> bool:
        return not self._state.live_goal and self._state.agent.is_idle

    def _poll_until(self, done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not done() and not self._connection.pi_is_gone and time.monotonic() < deadline:
            self._connection.poll()

    def _end_pi(self) -> None:
        if self._connection.pi:
            self._connection.pi.end()
            self._journal.recover()  # If it was deleted just now, we alone still hold it.
            self._connection.read_journal()

    def _take_news(self, news: list[Record], state: State) -> None:
        for event in (record.event for record in news):
            self._progress = self._progress.after(event)
            if isinstance(event, d.CommandRefused):
                self._refusal = event.reason
            elif isinstance(event, f.SeedRead) and event.broken and not state.branch.goal:
                self._refusal = "\n".join(event.problems)
        self._observer.show(news, state)
