"""The feeder's loop. One thread decides; everything else reaches it through one queue."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

import msgspec

from pi_dogged.domain.decide import next_deadline
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Fact, session_of
from pi_dogged.domain.outputs.effects import Notify
from pi_dogged.domain.outputs.jobs import Job, jobs
from pi_dogged.domain.rules import runaway
from pi_dogged.domain.structs import replace
from pi_dogged.feeder import wire
from pi_dogged.feeder.session import Session
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import signature

if TYPE_CHECKING:
    from pi_dogged.feeder.job_runner import JobRunner
    from pi_dogged.infra.file_watch import Watch
    from pi_dogged.infra.steering.mailbox import Mailbox

# While anything is pending: keeps timers on screen moving, tells the extension that we are alive, and
# reads the wall clock afresh, which a timeout alone would not do across a laptop's sleep.
_TICK_S = 1.0
_SUSPEND_S = 2 * _TICK_S
_MESSAGES = msgspec.json.Decoder(list[wire.Message])


def write_line(line: wire.Line) -> None:
    with contextlib.suppress(BrokenPipeError, ConnectionError):  # Pi is gone, as the reader will find.
        sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
        sys.stdout.buffer.flush()


class Loop:
    def __init__(self, home: Home, stream: str, session: Session) -> None:
        self._home, self._stream, self._session = home, stream, session
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._jobs: JobRunner | None = None
        self._watch: Watch | None = None
        self._mailbox: Mailbox | None = None
        self._last_look = time.time()
        self._credentials: tuple[float | None, object] = (None, None)

    def run(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()
        try:
            while True:
                self._step()
                if self._session.closed:
                    break
                self._take_inbox(self._timeout())
        finally:
            if self._jobs:
                self._jobs.finish(self._session.state)
        self._take_inbox(0)  # How `notifyCommand` went, and how the files were left.
        write_line(self._session.flush(time.time()))

    def _step(self) -> None:
        session = self._session
        self._notice_suspend()
        self._look_at_credentials()
        session.look_at_clock(time.time())
        self._keep_mailbox()
        line = session.flush(time.time())
        wanted = [] if session.closed else jobs(session.state)
        if self._jobs:
            self._jobs.cancel_all_but(wanted)
            while session.assessed:
                if problem := self._jobs.remember_rejections(session.assessed.pop(0)):
                    line = replace(line, effects=(Notify(problem, "warning"), *line.effects))
        write_line(line)
        if wanted or session.endings or self._jobs:
            runner = self._job_runner()
            runner.run_only(wanted, session.state)
            while session.endings:
                runner.announce_ending(ended := session.endings.pop(), session.goals_before(ended))
        self._watch_while_waiting()

    def _take_inbox(self, timeout: float | None) -> None:
        """Everything that has come, so that a burst of facts costs one commit."""
        with contextlib.suppress(Empty):
            first = self._inbox.get(timeout=timeout)
            self._notice_suspend()
            first()
            for _ in range(self._inbox.qsize()):
                self._inbox.get_nowait()()

    def _timeout(self) -> float | None:
        state, now = self._session.state, time.time()
        deadline = next_deadline(state)
        if deadline is not None:
            return max(0, min(_TICK_S, deadline - now))
        return _TICK_S if self._session.holds_pi or state.active_gauntlet else None

    def _notice_suspend(self) -> None:
        """While a tool is timed we look every tick, so a long gap means that nothing ran, the tool included."""
        before, self._last_look = self._last_look, time.time()
        if (gap := self._last_look - before) > _SUSPEND_S and any(runaway.deadlines(self._session.state)):
            self._session.observe(f.MachineResumed(round(gap, 3)), self._last_look)

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            for line in sys.stdin.buffer:
                if line.endswith(b"\n"):  # Else Pi died in mid-line.
                    self._inbox.put(partial(self._receive, line))
        self._inbox.put(lambda: self._session.close("died", time.time()))

    def _receive(self, line: bytes) -> None:
        for message in _MESSAGES.decode(line):
            self._session.receive(message)

    def _deliver(self, job: Job | None, outcome: Fact | Exception) -> None:
        def handle() -> None:
            if isinstance(outcome, Exception):
                raise outcome
            self._session.finish_job(job, outcome, time.time())

        self._inbox.put(handle)

    def _job_runner(self) -> "JobRunner":
        if not self._jobs:
            from pi_dogged.feeder.job_runner import JobRunner  # Most sessions never run a check.

            self._jobs = JobRunner(self._home, self._stream, self._deliver)
        return self._jobs

    def _keep_mailbox(self) -> None:
        """For as long as the loop is live, which it stays while the runner restarts Pi."""
        if self._session.state.live_goal:
            from pi_dogged.infra.steering.mailbox import Mailbox  # Most sessions have no goal.

            self._mailbox = self._mailbox or Mailbox(self._home, session_of(self._stream))
            self._mailbox.listen(lambda: self._inbox.put(self._read_mailbox))
        elif self._mailbox:
            self._mailbox.remove()
            self._mailbox = None

    def _read_mailbox(self) -> None:
        if self._mailbox and not self._session.closed:
            with self._mailbox.taking(time.time()) as requests:
                self._session.steer(requests, time.time())

    def _look_at_credentials(self) -> None:
        """Only a change during a wait counts: Pi itself rewrites the file when it refreshes a token."""
        state = self._session.state
        if state.wait and state.wait.kind == "auth" and not self._session.closed:
            before, self._credentials = (
                self._credentials,
                (state.waiting_since, signature(self._home.credentials)),
            )
            if before[0] == self._credentials[0] and before != self._credentials:
                self._session.observe(f.CredentialsChanged(), time.time())

    def _watch_while_waiting(self) -> None:
        if self._session.state.wait and not self._watch:
            from pi_dogged.infra.file_watch import Watch

            files = (self._home.watchdog_settings, self._home.credentials)
            folders = [self._home.agent, *(file.resolve().parent for file in files)]
            self._watch = Watch(folders, lambda _: self._inbox.put(lambda: None))
        elif self._watch and not self._session.state.wait:
            self._watch.close()
            self._watch = None
