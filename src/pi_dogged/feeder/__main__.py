"""Wires up the feeder. The extension runs this module."""

import os
import signal
import sys
import time

import msgspec

from pi_dogged.domain.events import session_of
from pi_dogged.feeder import wire
from pi_dogged.feeder.intake import Intake
from pi_dogged.feeder.loop import Loop, say
from pi_dogged.feeder.sitting import Sitting
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.database import JournalError
from pi_dogged.infra.journal.store import Journal


def main() -> None:
    # We end when Pi does. A signal meant for its whole family must not cut the journal short of that.
    signal.signal(signal.SIGTERM, lambda *_: None)
    if not (greeting := sys.stdin.buffer.readline()).endswith(b"\n"):
        return
    hello, home = msgspec.json.decode(greeting, type=wire.Hello), Home.find()
    try:
        with Journal(home.journal) as journal:
            sitting = Sitting(journal, hello.stream, Intake(home, journal, hello.stream, _order(hello.stream)))
            sitting.greet(hello, time.time())
            Loop(home, hello.stream, sitting).run()
    except JournalError as error:
        say(wire.Line(0, 0, fatal=str(error)))


def _order(stream: str) -> wire.Order | None:
    text = os.environ.get(wire.ORDER_VARIABLE)
    order = msgspec.json.decode(text, type=wire.Order) if text else None
    return order if order and order.session == session_of(stream) else None


if __name__ == "__main__":
    status = 0
    try:
        main()
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        status = 1
    os._exit(status)  # Pi is waiting, and the thread that reads from it would block an orderly exit.
