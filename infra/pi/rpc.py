"""A Pi process in RPC mode."""

import json
import os
import shutil
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from pi_dogged.infra.confined import own_environment
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.process.reaper import Reaper

INSTALL_PI = "npm install -g @earendil-works/pi-coding-agent"
_DIALOGS = ("select", "confirm", "input", "editor")
_SWEEP_GRACE_S = 2


def find_pi() -> str:
    if not (path := shutil.which("pi", path=own_environment().get("PATH"))):
        raise DoggedError(f"Pi is not on PATH. Install it, with Node 22.19 or newer: {INSTALL_PI}")
    return str(Path(path).absolute())


class PiProcess:
    """`heard` gets each record, and then None once Pi has exited. Dialogs are declined at once."""

    def __init__(
        self,
        arguments: Sequence[str],
        cwd: Path,
        environment: Mapping[str, str],
        reaper: Reaper,
        heard: Callable[[dict[str, Any] | None], None],
    ) -> None:
        self._reaper, self._heard = reaper, heard
        self._outbox: SimpleQueue[dict[str, object] | None] = SimpleQueue()
        self._stderr: deque[str] = deque(maxlen=12)
        reaper.start()
        # Pi is not confined, nor is a command that fetches its key. The extension gives the goal its own paths back.
        paths = {name: value for name, value in own_environment().items() if value != os.environ.get(name)}
        paths |= {f"DOGGED_GOAL_{name}": os.environ[name] for name in paths}
        self._process = subprocess.Popen(
            [find_pi(), "--mode", "rpc", *arguments],
            cwd=cwd,
            env={**environment, **paths, reaper.variable: "pi"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Ctrl+C is for us, who then pause the loop.
        )
        reaper.watch(self._process.pid)
        self._readers = [threading.Thread(target=read, daemon=True) for read in (self._read, self._read_stderr)]
        for thread in (*self._readers, *(threading.Thread(target=t, daemon=True) for t in (self._write, self._await))):
            thread.start()

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    @property
    def fate(self) -> str:
        code = self._process.returncode or 0
        if code >= 0:
            return f"Pi exited with code {code}"
        names = {known.value: known.name for known in signal.Signals}
        return f"Pi was killed by {names.get(-code, f'signal {-code}')}"

    @property
    def last_words(self) -> str:
        return "".join(self._stderr).strip()

    def send(self, command: dict[str, object]) -> None:
        """Never blocks, even on a frozen Pi."""
        self._outbox.put(command)

    def ask_to_exit(self) -> None:
        self._outbox.put(None)

    def end(self) -> None:
        """Leave nothing of this Pi running: its tools' processes are not in its group."""
        self.ask_to_exit()
        if self._process.poll() is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._reaper.sweep(self._process.pid, "pi", _SWEEP_GRACE_S)
        self._reaper.forget(self._process.pid)

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while command := self._outbox.get():
                pipe.write(json.dumps(command).encode() + b"\n")
                pipe.flush()

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            with suppress(ValueError):
                if isinstance(record := json.loads(line), dict):
                    if record.get("type") == "extension_ui_request" and record.get("method") in _DIALOGS:
                        self.send({"type": "extension_ui_response", "id": record.get("id"), "cancelled": True})
                    self._heard(record)

    def _read_stderr(self) -> None:
        assert self._process.stderr
        for line in self._process.stderr:
            if b"creating a new session with that id" not in line:
                self._stderr.append(line[:500].decode(errors="replace"))

    def _await(self) -> None:
        self._process.wait()
        for reader in self._readers:
            reader.join(0.2)  # A child of Pi's may hold its pipes open.
        self._heard(None)
