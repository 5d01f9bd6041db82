"""What `dogged run` shows: a live view on a terminal, plain lines in a pipe, or JSON."""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

from rich.console import Console, Group
from rich.live import Live
from rich.rule import Rule
from rich.text import Text

from pi_dogged.cli.output import COLOURS, emit, local_time, say, warn
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Record
from pi_dogged.domain.sanitize.shown import shown
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.status import check_progress, progress_line, spend
from pi_dogged.domain.text.units import shorten
from pi_dogged.domain.text.warnings import warnings_of
from pi_dogged.infra.pi.conversation import activity
from pi_dogged.projections import story
from pi_dogged.runner.outcome import RunOutcome

# The announcement and the summary tell of these.
_NOT_SHOWN = (f.SessionOpened, f.SettingsLoaded, f.BranchEntered, d.SeedLoaded, d.CommandRefused)
PROGRESS_EVERY_S = 30
_MARK_COLOURS = {"✓": "green", "✗": "red", "▸": "cyan"}


def _announcement(state: State) -> list[str]:
    checks = [f"  {check.name}: {check.shown_command}" for check in state.branch.checks]
    protected = [f"Protected: {', '.join(state.branch.protect)}"] if state.branch.protect else []
    session = [f"Session {state.session}, in {state.host.cwd}"] * (state.host.mode != "judge")  # Which keeps neither.
    return [*session, "Checks, which run unattended:", *checks, *protected] if checks else []


def _line_for(record: Record) -> str | None:
    event = record.event
    if isinstance(event, f.SeedRead) and not event.broken:
        return "\n".join(event.problems) or None
    by_runner = isinstance(event, d.CheckAdded) and event.by == "runner"
    return None if by_runner or isinstance(event, (*_NOT_SHOWN, d.FilesProtected)) else story.headline(record)


def _colour(event: Event) -> str | None:
    match event:
        case f.CheckFinished():
            return "green" if event.result.passed else "red"
        case d.GoalEnded():
            return COLOURS[event.status]
        case d.ErrorClassified() | d.WorkInterrupted() | f.SessionClosed():
            return "yellow"
    return "yellow" if warnings_of(event) else None


def can_redraw() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def console() -> Console:
    return Console(highlight=False, color_system=None if os.environ.get("NO_COLOR") else "auto")


def styled(lines: Iterable[tuple[str, str | None]]) -> Group:
    """Each on one line of the screen, with its style."""
    return Group(*(Text(shown(line), style or "", no_wrap=True, overflow="ellipsis") for line, style in lines))


class PlainDisplay:
    def __init__(self) -> None:
        self._last_line = time.monotonic()

    def open(self) -> None:
        pass

    def show(self, news: list[Record], state: State) -> None:
        self._show_news(news)
        if (goal := state.live_goal) and time.monotonic() - self._last_line >= PROGRESS_EVERY_S:
            self._last_line, now = time.monotonic(), time.time()
            self._print(f"{local_time(now, '%H:%M:%S')}  … {activity(state, now)} · {progress_line(state, goal, now)}")

    def _show_news(self, news: list[Record]) -> None:
        for record in news:
            if text := _line_for(record):
                self._print(f"{local_time(record.time, '%H:%M:%S')}  {text}", _colour(record.event))

    def tell(self, text: str) -> None:
        self._print(f"{local_time(time.time(), '%H:%M:%S')}  {text}")

    def announce(self, state: State) -> None:
        for line in _announcement(state):
            self._print(line)

    def close(self) -> None:
        pass

    def conclude(self, outcome: RunOutcome) -> None:
        self._print("")
        for label, text in outcome.rows():
            colour = ("red" if outcome.failure else COLOURS.get(outcome.state.status)) if label == "Outcome" else None
            self._print(f"{label:<15}{text}".replace("\n", "\n" + " " * 15), colour)

    def _print(self, text: str, colour: str | None = None) -> None:
        with suppress(OSError):  # Losing the reader is no reason to drop a night's work.
            say(text, colour)


class LiveDisplay(PlainDisplay):
    def __init__(self) -> None:
        self._console = console()
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._shown: list[str] = []

    def open(self) -> None:
        self._live.start()

    def show(self, news: list[Record], state: State) -> None:
        self._show_news(news)
        if (lines := _panel(state, time.time())) != self._shown:
            self._shown = lines
            texts = styled(
                (line, _MARK_COLOURS.get(line[0]) if number else "bold") for number, line in enumerate(lines)
            )
            with suppress(OSError):
                self._live.update(Group(Rule(style="bright_black"), texts), refresh=True)

    def close(self) -> None:
        with suppress(OSError):
            self._live.stop()

    def _print(self, text: str, colour: str | None = None) -> None:
        with suppress(OSError):
            self._console.print(Text(shown(text), colour or ""), soft_wrap=True)


class JsonDisplay(PlainDisplay):
    def _show_news(self, news: list[Record]) -> None:
        self._emit(*map(story.as_json, news))

    def conclude(self, outcome: RunOutcome) -> None:
        super().conclude(outcome)
        self._emit(outcome.as_json())

    def _print(self, text: str, colour: str | None = None) -> None:
        with suppress(OSError):
            warn(text)

    def _emit(self, *values: object) -> None:
        with suppress(OSError):
            for value in values:
                emit(value)
            sys.stdout.flush()


def display_for(*, as_json: bool) -> PlainDisplay:
    if as_json:
        return JsonDisplay()
    return LiveDisplay() if can_redraw() else PlainDisplay()


def _panel(state: State, now: float) -> list[str]:
    if not (goal := state.live_goal):
        return ["Finishing…" if state.loop_ran else "Starting…"]
    return [
        f"Goal: {shorten(goal.text, 200)}",
        f"Iteration {goal.iteration}/{state.settings.max_iterations} · {activity(state, now)}",
        *(check_progress(state, check.name, now) for check in state.branch.checks),
        spend(state, goal, now),
    ]
