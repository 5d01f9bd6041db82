"""The reviewer, in a Pi that does nothing else: see `serveReviews` in extension/reviewer.ts."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import msgspec

from pi_dogged.domain.events.facts import ReviewAnswered
from pi_dogged.domain.outputs.view import ReviewDue
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.feeder import wire
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.pi.installation import EXTENSION
from pi_dogged.infra.pi.rpc import PiProcess
from pi_dogged.infra.process.reaper import Reaper

_COMMAND = "dogged-review"  # Also the key of the status in which the extension answers.


class RemoteReviewer:
    """Pi is started only when a review is due, and in an empty folder, so that it loads nothing from the work."""

    def __init__(self, plan: Plan, wake: Callable[[], None]) -> None:
        self._plan, self._wake, self._reaper = plan, wake, Reaper()
        self._heard: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        self._folder = tempfile.TemporaryDirectory(prefix="dogged-review-")
        self._pi: PiProcess | None = None
        self._due: ReviewDue | None = None
        self._is_ready, self._problem, self._last_heard = False, "", 0.0

    def follow(self, due: ReviewDue | None) -> None:
        if due == self._due:
            return
        self._due, self._last_heard = due, time.monotonic()
        if due and not self._pi:
            self._start()
        self.tell(due=due)

    def tell(self, **news: object) -> None:
        if self._pi and self._is_ready:
            self._pi.send({"type": "prompt", "message": f"/{_COMMAND} {msgspec.json.encode(news).decode()}"})

    def next_message(self) -> wire.Reviewing | wire.Reviewed | None:
        while not self._heard.empty():
            record, self._last_heard = self._heard.get(), time.monotonic()
            if record is None:
                self._problem = (self._pi and f"{self._pi.fate}: {self._pi.last_words}".rstrip(": ")) or ""
            elif record.get("command") == "get_commands":  # Were ours missing, it would go to the model.
                self._is_ready = any(each["name"] == _COMMAND for each in record.get("data", {}).get("commands", []))
                self._problem = "" if self._is_ready else "Pi did not load the extension. See `dogged doctor`"
                self.tell(due=self._due)
            elif record.get("statusKey") == _COMMAND:
                said: wire.Reviewing | wire.Reviewed
                said = msgspec.json.decode(record["statusText"], type=wire.Reviewing | wire.Reviewed)
                return said
        if self._due and time.monotonic() - self._last_heard > self._plan.stall_s:
            self._problem = "Pi has gone silent"
        if self._due and self._problem:
            return wire.Reviewed(ReviewAnswered(self._due.id, "", reason=self._problem))
        return None

    def close(self) -> None:
        if self._pi:
            self._pi.end()
        self._reaper.close()
        self._folder.cleanup()

    def _start(self) -> None:
        def hear(record: dict[str, Any] | None) -> None:
            self._heard.put(record)
            self._wake()

        arguments = ["--extension", str(EXTENSION), "--no-session", *self._plan.pi_arguments]
        environment = {**os.environ, "DOGGED_REVIEW_ONLY": "1"}
        try:
            self._pi = PiProcess(arguments, Path(self._folder.name), environment, self._reaper, hear)
            self._pi.send({"type": "get_commands"})
        except (DoggedError, OSError) as error:
            self._problem = str(error)
