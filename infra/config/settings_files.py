"""The settings and the seed, read from where users keep them."""

import os
from collections.abc import Mapping
from pathlib import Path

from pi_dogged.domain.config import settings as rules
from pi_dogged.domain.events.facts import SeedRead, SettingsLoaded
from pi_dogged.domain.inputs.seed import read_seed
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import BadFileError, read_object, set_switch, signature


class SettingsFiles:
    def __init__(self, home: Home, flags: Mapping[str, str] | None = None) -> None:
        self._home = home
        self._files = {
            home.gauntlet_settings: rules.GAUNTLET_KEYS,
            home.watchdog_settings: rules.WATCHDOG_KEYS,
        }
        self._flags = [rules.Given("the command line", key, text, True) for key, text in (flags or {}).items()]
        self._last: tuple[object, SettingsLoaded] | None = None

    def load(self) -> SettingsLoaded:
        """Cheap enough to call before every decision."""
        signatures = [signature(path) for path in self._files]
        if not self._last or self._last[0] != signatures:
            self._last = signatures, self._read()
        return self._last[1]

    def toggle_watchdog(self, enabled: bool) -> str | None:
        """Says why, if the toggle does not hold."""
        try:
            set_switch(self._home.watchdog_settings, "enabled", enabled)
        except BadFileError as error:
            return f"That could not be saved, so it does not hold: {error}"
        if self.load().settings.enabled != enabled:
            return f"That is saved, but {rules.variable_name('enabled')} overrides it in this Pi."
        return None

    def _read(self) -> SettingsLoaded:
        given: list[rules.Given] = []
        errors: list[str] = []
        strays: list[str] = []
        for path, keys in self._files.items():
            try:
                values, unknown = rules.from_file(str(path), read_object(path) or {}, keys)
                given += values
                strays += unknown
            except BadFileError as error:
                errors.append(str(error))
        given += [*rules.from_environment(os.environ), *self._flags]
        settings, bad_values = rules.overlay(rules.Settings(), given)
        return SettingsLoaded(settings, (*errors, *bad_values, *strays), broken=bool(errors or bad_values))


def load_seed(project: Path, home: Home, *, vouched: bool) -> SeedRead | None:
    path = project / ".pi" / "gauntlet.json"
    try:
        values = read_object(path)
    except BadFileError as error:
        return SeedRead(problems=(str(error),), broken=True)
    # In the home folder the same path holds the user's settings.
    if values is None or (signature(path) == signature(home.gauntlet_settings) and "checks" not in values):
        return None
    return read_seed(str(path), values, vouched=vouched)
