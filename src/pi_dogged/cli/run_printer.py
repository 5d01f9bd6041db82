"""Printing from a thread, so that a reader who does not read holds up neither the run nor a signal."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from pi_dogged.cli.output import warn
from pi_dogged.cli.run_display import PlainDisplay
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.state.model import State
from pi_dogged.infra.errors import DoggedError
from pi_dogged.runner.outcome import RunOutcome
from pi_dogged.runner.signals import Stop

_TIMEOUT_AFTER_SIGNAL_S = 3


class PrintQueue:
    def __init__(self) -> None:
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._print_all, daemon=True)
        self._thread.start()

    def put(self, job: Callable[[], None]) -> None:
        self._queue.put(job)

    @property
    def is_empty(self) -> bool:
        return self._queue.empty()

    def drain(self, stop: Stop) -> None:
        """Waits for the reader: without end, unless a signal came."""
        self._queue.put(None)
        while self._thread.is_alive() and not stop.reason:
            self._thread.join(0.1)
        self._thread.join(_TIMEOUT_AFTER_SIGNAL_S)

    def _print_all(self) -> None:
        while job := self._queue.get():
            with suppress(OSError, DoggedError):  # Losing the reader is no reason to drop a night's work.
                job()
                sys.stdout.flush()


class Printer(PrintQueue):
    """For one run."""

    def __init__(self, display: PlainDisplay) -> None:
        super().__init__()
        self._display = display
        self.put(display.open)

    def show(self, news: list[Record], state: State) -> None:
        if news or self.is_empty:  # Ticks of the clock must not pile up.
            self.put(lambda: self._display.show(news, state))

    def announce(self, state: State) -> None:
        self.put(lambda: self._display.announce(state))

    def close(self) -> None:
        self.put(self._display.close)

    def warn(self, text: str) -> None:
        self.put(lambda: warn(text))

    def tell(self, text: str) -> None:
        self.put(lambda: self._display.tell(text))

    def conclude(self, outcome: RunOutcome) -> None:
        self.put(lambda: self._display.conclude(outcome))
