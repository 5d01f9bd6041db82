"""A task's process, as its carrier sees it."""

import os
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress

import msgspec
from msgspec import Struct

from pi_dogged.domain.batch.orders import Order
from pi_dogged.domain.events.batch import TaskResult, Usage
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.infra.process.reaper import python_module
from pi_dogged.infra.team.errors import VARIABLE


class TaskLine(Struct, frozen=True, omit_defaults=True):
    usage: Usage | None = None
    warning: str | None = None
    result: TaskResult | None = None


class TaskProcess:
    def __init__(self, order: Order) -> None:
        self.usage: Usage | None = None
        self.result: TaskResult | None = None
        self.warnings: list[str] = []
        self.is_under_way = threading.Event()  # Its loop has begun, or it has ended.
        self.ended = threading.Event()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 It lasts as long as we do.
        self._process = subprocess.Popen(
            python_module("batch.task"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            cwd="/",
            # Whoever has the URL can run commands on every worker, and the model has a shell. The worker syncs for it.
            env={name: value for name, value in os.environ.items() if name != VARIABLE or not order.source.remote},
            start_new_session=True,  # Ctrl+C is the batch's to handle.
        )
        threading.Thread(target=self._read, daemon=True).start()
        self._write(msgspec.json.encode(order) + b"\n")

    def halt(self, reason: str) -> None:
        if self._process.stdin and not self._process.stdin.closed:
            self._write(reason.encode())
            with suppress(OSError):
                self._process.stdin.close()

    @property
    def killed_by(self) -> str | None:
        return signal.strsignal(-self._process.returncode) if self._process.returncode < 0 else None

    @property
    def last_error(self) -> str:
        self._errors.seek(0)
        return mask(self._errors.read().decode(errors="replace").strip().rpartition("\n")[2][-500:])

    def _write(self, data: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError):  # It has died, as the reader will find.
            self._process.stdin.write(data)
            self._process.stdin.flush()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in (msgspec.json.decode(each, type=TaskLine) for each in lines if each.endswith(b"\n")):
                self.usage, self.result = line.usage or self.usage, line.result or self.result
                self.warnings += [line.warning] if line.warning else []
                if line.usage:
                    self.is_under_way.set()
        self._process.wait()
        self.is_under_way.set()
        self.ended.set()
