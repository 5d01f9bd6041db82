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

from pi_dogged.domain import facts as f
from pi_dogged.domain.decide import next_deadline
from pi_dogged.domain.events import Fact
from pi_dogged.domain.jobs import Job, jobs
from pi_dogged.feeder import wire
from pi_dogged.feeder.sitting import Sitting
from pi_dogged.infra.home import Home
from pi_dogged.infra.json_files import signature

if TYPE_CHECKING:
    from pi_dogged.feeder.workers import Workers
    from pi_dogged.infra.watching import Watch

# While anything is pending: keeps timers on screen moving, tells the extension that we are alive, and
# reads the wall clock afresh, which a timeout alone would not do across a laptop's sleep.
_TICK_S = 1.0
_MESSAGES = msgspec.json.Decoder(list[wire.Message])


def say(line: wire.Line) -> None:
    with contextlib.suppress(BrokenPipeError, ConnectionError):  # Pi is gone, as the reader will find.
        sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
        sys.stdout.buffer.flush()


class Loop:
    def __init__(self, home: Home, stream: str, sitting: Sitting) -> None:
        self._home, self._stream, self._sitting = home, stream, sitting
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._workers: Workers | None = None
        self._watch: Watch | None = None
        self._credentials: tuple[float | None, object] = (None, None)

    def run(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()
        try:
            while True:
                self._step()
                if self._sitting.closed:
                    break
                self._take_inbox(self._patience())
        finally:
            if self._workers:
                self._workers.finish()
        self._take_inbox(0)  # How `notifyCommand` went.
        say(self._sitting.flush(time.time()))

    def _step(self) -> None:
        sitting = self._sitting
        self._look_at_credentials()
        sitting.look_at_clock(time.time())
        line = sitting.flush(time.time())
        wanted = [] if sitting.closed else jobs(sitting.state)
        say(line)
        if wanted or sitting.endings or self._workers:
            workers = self._hire()
            workers.keep_to(wanted, sitting.state)
            while sitting.endings:
                workers.announce_ending(sitting.endings.pop())
        self._watch_while_waiting()

    def _take_inbox(self, patience: float | None) -> None:
        """Everything that has come, so that a burst of facts costs one commit."""
        with contextlib.suppress(Empty):
            self._inbox.get(timeout=patience)()
            for _ in range(self._inbox.qsize()):
                self._inbox.get_nowait()()

    def _patience(self) -> float | None:
        state, now = self._sitting.state, time.time()
        deadline = next_deadline(state)
        if deadline is not None:
            return max(0, min(_TICK_S, deadline - now))
        return _TICK_S if self._sitting.holds_pi or state.active_round else None

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            for line in sys.stdin.buffer:
                if line.endswith(b"\n"):  # Else Pi died in mid-line.
                    self._inbox.put(partial(self._receive, line))
        self._inbox.put(lambda: self._sitting.close("died", time.time()))

    def _receive(self, line: bytes) -> None:
        for message in _MESSAGES.decode(line):
            self._sitting.receive(message)

    def _deliver(self, job: Job | None, outcome: Fact | Exception) -> None:
        def handle() -> None:
            if isinstance(outcome, Exception):
                raise outcome
            self._sitting.finish_job(job, outcome, time.time())

        self._inbox.put(handle)

    def _hire(self) -> "Workers":
        if not self._workers:
            from pi_dogged.feeder.workers import Workers  # Most sittings never run a check.

            self._workers = Workers(self._home, self._stream, self._deliver)
        return self._workers

    def _look_at_credentials(self) -> None:
        """Only a change during a wait counts: Pi itself rewrites the file when it refreshes a token."""
        state = self._sitting.state
        if state.wait and state.wait.kind == "auth" and not self._sitting.closed:
            before, self._credentials = (
                self._credentials,
                (state.run.waiting_since, signature(self._home.credentials)),
            )
            if before[0] == self._credentials[0] and before != self._credentials:
                self._sitting.observe(f.CredentialsChanged(), time.time())

    def _watch_while_waiting(self) -> None:
        if self._sitting.state.wait and not self._watch:
            from pi_dogged.infra.watching import Watch

            files = (self._home.watchdog_settings, self._home.credentials)
            folders = [self._home.agent, *(file.resolve().parent for file in files)]
            self._watch = Watch(folders, lambda _: self._inbox.put(lambda: None))
        elif self._watch and not self._sitting.state.wait:
            self._watch.close()
            self._watch = None
