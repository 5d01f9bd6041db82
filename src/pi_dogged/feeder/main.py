"""Wires up the feeder."""

import os
import signal
import sys
import time

import msgspec

from pi_dogged.domain.events.base import session_of
from pi_dogged.domain.supervision.feeder_options import VARIABLE, FeederOptions
from pi_dogged.feeder import wire
from pi_dogged.feeder.intake import Intake
from pi_dogged.feeder.loop import Loop, write_line
from pi_dogged.feeder.session import Session
from pi_dogged.infra.config.home import Home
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
            session = Session(journal, hello.stream, Intake(home, journal, hello.stream, _runner_options(hello.stream)))
            session.greet(hello, time.time())
            Loop(home, hello.stream, session).run()
    except JournalError as error:
        write_line(wire.Line(0, 0, fatal=str(error)))


def _runner_options(stream: str) -> FeederOptions | None:
    text = os.environ.get(VARIABLE)
    options = msgspec.json.decode(text, type=FeederOptions) if text else None
    return options if options and options.session == session_of(stream) else None
