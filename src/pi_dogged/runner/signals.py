"""Ctrl+C and its kin, as a request that the run heeds when it next looks."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Stop:
    reason: str | None = None
    by_keyboard: bool = False


@contextmanager
def stop_on_signals(program: str = "dogged run") -> Iterator[Stop]:
    stop = Stop()

    def ask_to_stop(number: int, _frame: object) -> None:
        stop.reason, stop.by_keyboard = f"{program} got {signal.Signals(number).name}", number == signal.SIGINT

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup it stays ignored.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, ask_to_stop) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
