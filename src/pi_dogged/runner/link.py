"""The runner's hold on one Pi after another: orders go in over RPC, and the journal says what came of them."""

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

from pi_dogged.domain.events import Record
from pi_dogged.domain.facts import CommandReceived
from pi_dogged.domain.rules.supervision import Plan
from pi_dogged.domain.state import State
from pi_dogged.feeder.wire import ORDER_VARIABLE, Order
from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.installation import EXTENSION
from pi_dogged.infra.journal.following import RunFollower
from pi_dogged.infra.pi_rpc import PiProcess
from pi_dogged.infra.reaper import Reaper

ORDER_COMMAND = "dogged-run"
_OFF_NOTICE = "pi-dogged is off"
_POLL_S = 0.1

Said = dict[str, Any]


class Link:
    def __init__(self, follower: RunFollower, reaper: Reaper, on_news: Callable[[list[Record], State], None]) -> None:
        self._follower, self._reaper, self._on_news = follower, reaper, on_news
        self._inbox: SimpleQueue[Said | None] = SimpleQueue()
        self._ids = itertools.count()
        self._responses: dict[str, Said] = {}
        self.pi: PiProcess | None = None
        self.pi_is_gone = True
        self.last_activity = time.time()
        self.run_boundaries = 0  # How often Pi has started or settled: the sign that it heeded an abort.
        self.failure: DoggedError | None = None

    def launch(self, plan: Plan, order: Order, cwd: Path, file: str | None) -> None:
        session = ["--session", file] if file and Path(file).is_file() else ["--session-id", order.session]
        variables = {ORDER_VARIABLE: msgspec.json.encode(order).decode(), "DOGGED_PYTHON": sys.executable}
        arguments = ["--extension", str(EXTENSION), *session, *plan.pi_arguments]
        self._inbox = SimpleQueue()
        self.pi = PiProcess(arguments, cwd, {**os.environ, **variables}, self._reaper, self._inbox.put)
        self.pi_is_gone, self.last_activity = False, time.time()

    def request(self, kind: str, **fields: object) -> Callable[[], Said | None]:
        """Returns a way to look for the response."""
        assert self.pi
        key = f"dogged-{next(self._ids)}"
        self.pi.send({"id": key, "type": kind, **fields})
        return lambda: self._responses.get(key)

    def order(self, command: CommandReceived) -> Callable[[], Said | None]:
        return self.request("prompt", message=f"/{ORDER_COMMAND} {msgspec.json.encode(command).decode()}")

    def listen(self) -> None:
        """Take in what Pi has said, waiting a moment if nothing, and then what the journal has gained."""
        with suppress(Empty):
            self._hear(self._inbox.get(timeout=_POLL_S))
            for _ in range(self._inbox.qsize()):
                self._hear(self._inbox.get_nowait())
        self.read_journal()

    def read_journal(self) -> None:
        if news := self._follower.news():
            self.last_activity = time.time()
        self._on_news(news, self._follower.state)

    def _hear(self, said: Said | None) -> None:
        if said is None:
            self.pi_is_gone = True
        elif said.get("type") == "extension_ui_request":  # A ticking status line is no sign of work.
            if str(said.get("message")).startswith(_OFF_NOTICE):
                self.failure = DoggedError(str(said["message"]).removesuffix(" Pi carries on without it."))
        else:
            self.last_activity = time.time()
            self.run_boundaries += said.get("type") in ("agent_start", "agent_settled")
            if said.get("type") == "response":
                self._responses[str(said.get("id"))] = said
