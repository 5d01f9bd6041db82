"""The process of one task. Each step can be repeated after a crash at any point, and carries on where it was.

It pauses its loop and ends when its input closes, so it never outlives whoever runs the batch.
"""

import os
import sys
import threading
import time
from contextlib import nullcontext, suppress

import msgspec

from pi_dogged.batch import steps
from pi_dogged.batch.task_process import TaskLine
from pi_dogged.domain.batch.orders import Order
from pi_dogged.domain.batch.results import usage_of
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.batch import TaskResult, Usage
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.warnings import warnings_of
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.git.repositories import RemoteError, repository_of
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.locks import LockedError, locked
from pi_dogged.infra.process import slots
from pi_dogged.runner.signals import Stop, stop_on_signals
from pi_dogged.runner.workplace import StoppedError

_EARLIER_TASK_ENDS_S = 120
_LONGEST_RETRY_S = 15


def _write(line: TaskLine) -> None:
    with suppress(OSError):  # The carrier has died, and our input closes too.
        sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
        sys.stdout.buffer.flush()


class _Reporter:
    def __init__(self) -> None:
        self._told: Usage | None = None

    def show(self, news: list[Record], state: State) -> None:
        for warning in (text for record in news for text in warnings_of(record.event)):
            self.warn(warning)
        usage = usage_of(state.branch.goal) if state.branch.goal else None
        if usage and (not self._told or (usage.tokens, usage.iterations) != (self._told.tokens, self._told.iterations)):
            _write(TaskLine(usage=usage))
            self._told = usage

    def announce(self, state: State) -> None:
        pass

    def warn(self, text: str) -> None:
        _write(TaskLine(warning=mask(text)))


def _carry_out(order: Order, stop: Stop) -> TaskResult:
    home, source, reporter, delay_s = Home.find(), order.source, _Reporter(), 1.0
    repository = repository_of(home, source)
    lock = home.task_lock(order.session)
    slot = slots.taken(home.slots, order.plan.batch) if order.has_siblings else nullcontext()
    with locked(lock, timeout_s=_EARLIER_TASK_ENDS_S), slot, Journal(home.journal) as journal:
        while not stop.reason:
            try:
                return steps.Steps(home, journal, repository, order, reporter, stop).carry_out()
            except RemoteError as error:
                reporter.warn(f"{error}. Trying again.")
            until, delay_s = time.monotonic() + delay_s, min(2 * delay_s, _LONGEST_RETRY_S)
            while time.monotonic() < until and not stop.reason:
                time.sleep(0.1)
    raise StoppedError


def main() -> None:
    if not (line := sys.stdin.buffer.readline()).endswith(b"\n"):
        return
    order = msgspec.json.decode(line, type=Order)
    with stop_on_signals() as stop:

        def await_end_of_input() -> None:
            stop.reason = sys.stdin.read().strip() or "the batch's process is gone"

        threading.Thread(target=await_end_of_input, daemon=True).start()
        try:
            result = _carry_out(order, stop)
        except StoppedError:
            result = TaskResult("paused", stop.reason or "")
        except (DoggedError, LockedError, OSError) as error:
            result = TaskResult("failed", mask(str(error)))
    _write(TaskLine(result=result))


if __name__ == "__main__":
    main()
    os._exit(0)  # The thread that reads our input would block an orderly exit.
