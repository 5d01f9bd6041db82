"""Options and value types that several commands share."""

import re
from datetime import datetime

import click

from pi_dogged.cli.output import BadInput, warn
from pi_dogged.domain.config.limits import message_problem
from pi_dogged.domain.config.settings import Given, Settings
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import SettingsFiles

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
team_option = click.option("--team", is_flag=True, help="Read the team's journal (DOGGED_TEAM_URL).")

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = r"(\d{1,9}(?:\.\d+)?) ?(ms|[smhdw])(?:ec|econds?|in|inutes?|r|ours?|ays?|eeks?)? ?"


def parse_duration(text: str) -> float | None:
    """Seconds, from `90s`, `1h30m` or `2 days`."""
    if not re.fullmatch(f"(?:{_PART})+", text := text.strip().lower()):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))


def duration(_context: click.Context, _parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    is_bare_number = re.fullmatch(r"[\d.]+", text.strip())
    seconds = parse_duration(f"{text.strip()}s" if is_bare_number else text)
    if seconds is None or seconds < 0.001:
        raise click.BadParameter(f"{text!r} is not a time above zero with a unit, such as 90s, 30m or 8h")
    return seconds


def moment(_context: click.Context, _parameter: click.Parameter, text: str | None) -> float | None:
    """Epoch seconds, from an ISO time (local if it names no zone) or from how long ago."""
    if text is None:
        return None
    if (ago := parse_duration(text.removesuffix("ago"))) is not None:
        return datetime.now().astimezone().timestamp() - ago
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter(
            f"{text!r} is neither an ISO time, such as 2026-06-01T22:00, nor one such as 8h"
        ) from None


def message(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    if text is not None and (problem := message_problem(text)):
        raise BadInput(f"Refused: {problem}.")
    return text and text.encode(errors="replace").decode()


def assignment(text: str) -> Given:
    key, equals, value = text.partition("=")
    if not equals:
        raise BadInput(f'--set takes KEY=VALUE, such as maxTokens=200000, not "{text}"')
    return Given("--set", key.strip(), value, as_text=True)


def load_settings(home: Home) -> Settings:
    loaded = SettingsFiles(home).load()
    if loaded.broken:
        raise BadInput("\n".join(loaded.problems))
    for problem in loaded.problems:
        warn(problem)
    return loaded.settings
