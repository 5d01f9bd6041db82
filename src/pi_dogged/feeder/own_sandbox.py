"""The sandbox of a goal in the user's own Pi, if the settings ask for one. `dogged run` brings its own."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from pi_dogged.domain.state.model import State
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.confined import VARIABLE, Address

if TYPE_CHECKING:
    from pi_dogged.infra.sandbox.confining import Sandbox


class OwnSandbox:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._running: Sandbox | None = None
        self._made_for: object = None
        self._last_address = ""
        self.address: str | None = None  # While it is in force.

    def follow(self, state: State) -> Iterator[str]:
        """Yields what to tell the user. If there can be no sandbox, the model's commands and the checks are refused."""
        settings = state.settings
        if VARIABLE in os.environ and not self.address:
            return
        if not (settings.sandbox and (state.live_goal or state.active_gauntlet)):
            self.address = None
            os.environ.pop(VARIABLE, None)
            return
        if (wanted := (settings.writable, settings.readable, settings.pass_env)) != self._made_for:
            self._made_for = wanted
            yield from self._start(state)
        self.address = os.environ[VARIABLE] = self._last_address

    def _start(self, state: State) -> list[str]:
        from pi_dogged.infra.sandbox import confining  # Kept out of the feeder's start.

        if self._running:
            self._running.close()
        try:
            self._running = confining.start(self._home, Path(state.host.cwd), state.session, state.settings)
        except confining.NoSandboxError as error:
            self._running, self._last_address = None, msgspec.json.encode(Address(problem=str(error))).decode()
            return [str(error)]
        self._last_address = self._running.address
        return confining.notes_on(self._running.in_force, Path(state.host.cwd))
