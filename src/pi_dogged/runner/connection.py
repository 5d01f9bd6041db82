"""The runner's connection to one Pi after another: commands go in over RPC, and the journal says what came of them."""

import itertools
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import msgspec

from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.facts import CommandReceived
from pi_dogged.domain.state.model import State
from pi_dogged.domain.supervision.feeder_options import VARIABLE, FeederOptions
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.git.repositories import UNATTENDED
from pi_dogged.infra.journal.following import RunFollower
from pi_dogged.infra.pi.installation import EXTENSION
from pi_dogged.infra.pi.rpc import PiProcess
from pi_dogged.infra.process.reaper import Reaper

RUNNER_COMMAND = "dogged-run"
_ACTIVITY_KEY = "dogged-activity"  # The extension sets it while the reviewer's reply comes in.
_OFF_KEY = "dogged-off"
_POLL_S = 0.1

RpcMessage = dict[str, Any]


class PiConnection:
    def __init__(self, follower: RunFollower, reaper: Reaper, on_news: Callable[[list[Record], State], None]) -> None:
        self._follower, self._reaper, self._on_news = follower, reaper, on_news
        self._inbox: SimpleQueue[RpcMessage | None] = SimpleQueue()
        self._ids = itertools.count()
        self._responses: dict[str, RpcMessage] = {}
        self.pi: PiProcess | None = None
        self.pi_is_gone = True
        self.last_activity = time.time()
        self.run_boundaries = 0  # How often Pi has started or settled: the sign that it heeded an abort.
        self.failure: DoggedError | None = None

    def launch(self, plan: Plan, options: FeederOptions, cwd: Path, file: str | None) -> None:
        session = ["--session", file] if file and Path(file).is_file() else ["--session-id", options.session]
        variables = {VARIABLE: msgspec.json.encode(options).decode(), "DOGGED_PYTHON": sys.executable}
        arguments = ["--extension", str(EXTENSION), *session, *plan.pi_arguments]
        self._inbox = SimpleQueue()
        self.pi = PiProcess(arguments, cwd, {**os.environ, **UNATTENDED, **variables}, self._reaper, self._inbox.put)
        self.pi_is_gone, self.last_activity = False, time.time()

    def request(self, kind: str, **fields: object) -> Callable[[], RpcMessage | None]:
        """Returns a way to look for the response."""
        assert self.pi
        key = f"dogged-{next(self._ids)}"
        self.pi.send({"id": key, "type": kind, **fields})
        return lambda: self._responses.get(key)

    def send_command(self, command: CommandReceived) -> Callable[[], RpcMessage | None]:
        return self.request("prompt", message=f"/{RUNNER_COMMAND} {msgspec.json.encode(command).decode()}")

    def poll(self) -> None:
        """Take in what Pi has said, waiting a moment if nothing, and then what the journal has gained."""
        with suppress(Empty):
            self._receive(self._inbox.get(timeout=_POLL_S))
            for _ in range(self._inbox.qsize()):
                self._receive(self._inbox.get_nowait())
        self.read_journal()

    def read_journal(self) -> None:
        if news := self._follower.news():
            self.last_activity = time.time()
        self._on_news(news, self._follower.state)

    def _receive(self, message: RpcMessage | None) -> None:
        if message is None:
            self.pi_is_gone = True
        elif message.get("type") == "extension_ui_request":  # A ticking status line is no sign of work.
            if message.get("statusKey") == _OFF_KEY:
                self.failure = DoggedError(str(message["statusText"]))
            elif message.get("statusKey") == _ACTIVITY_KEY:
                self.last_activity = time.time()
        else:
            self.last_activity = time.time()
            self.run_boundaries += message.get("type") in ("agent_start", "agent_settled")
            if message.get("type") == "response":
                self._responses[str(message.get("id"))] = message
