"""What `dogged run` shows: a live view on a terminal, plain lines in a pipe, or JSON."""

import os
import sys
import time
from contextlib import suppress

from rich.console import Console, Group
from rich.live import Live
from rich.rule import Rule
from rich.text import Text

from pi_dogged.cli.output import COLOURS, emit, local_time, say, warn
from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Event, Record
from pi_dogged.domain.output.plain import plain
from pi_dogged.domain.rules.supervision import activity
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.status import check_progress, countdown, spend
from pi_dogged.domain.texts.units import shorten
from pi_dogged.projections import story
from pi_dogged.runner.recap import Recap

# The announcement and the summary tell of these.
_UNTOLD = (f.SessionOpened, f.SettingsLoaded, f.BranchEntered, d.SeedLoaded, d.CommandRefused)
_MARK_COLOURS = {"✓": "green", "✗": "red", "▸": "cyan"}


def _announcement(state: State) -> list[str]:
    checks = [f"  {check.name}: {check.command}" for check in state.branch.checks]
    protected = [f"Protected: {', '.join(state.branch.protect)}"] if state.branch.protect else []
    return (
        [f"Session {state.session}, in {state.host.cwd}", "Checks, which run unattended:", *checks, *protected]
        if checks
        else []
    )


def _told(record: Record) -> str | None:
    event = record.event
    if isinstance(event, f.SeedRead) and not event.broken:
        return "\n".join(event.problems) or None
    by_runner = isinstance(event, d.CheckAdded) and event.by == "runner"
    return None if by_runner or isinstance(event, (*_UNTOLD, d.FilesProtected)) else story.headline(record)


def _colour(event: Event) -> str | None:
    match event:
        case f.CheckFinished():
            return "green" if event.result.passed else "red"
        case d.GoalEnded():
            return COLOURS[event.status]
        case d.ErrorClassified() | d.WorkInterrupted() | f.SessionClosed():
            return "yellow"
    return None


class PlainDisplay:
    def open(self) -> None:
        pass

    def show(self, news: list[Record], state: State) -> None:
        for record in news:
            if text := _told(record):
                self._print(f"{local_time(record.time, '%H:%M:%S')}  {text}", _colour(record.event))

    def announce(self, state: State) -> None:
        for line in _announcement(state):
            self._print(line)

    def close(self) -> None:
        pass

    def conclude(self, recap: Recap) -> None:
        self._print("")
        for label, text in recap.rows():
            colour = ("red" if recap.failure else COLOURS.get(recap.state.status)) if label == "Outcome" else None
            self._print(f"{label:<15}{text}", colour)

    def _print(self, text: str, colour: str | None = None) -> None:
        with suppress(OSError):  # Losing the reader is no reason to drop a night's work.
            say(text, colour)


class LiveDisplay(PlainDisplay):
    def __init__(self) -> None:
        self._console = Console(highlight=False, color_system=None if os.environ.get("NO_COLOR") else "auto")
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._shown: list[str] = []

    def open(self) -> None:
        self._live.start()

    def show(self, news: list[Record], state: State) -> None:
        super().show(news, state)
        if (lines := _panel(state, time.time())) != self._shown:
            self._shown = lines
            texts = [
                Text(plain(line), _MARK_COLOURS.get(line[0], ""), no_wrap=True, overflow="ellipsis") for line in lines
            ]
            texts[0].stylize("bold")
            with suppress(OSError):
                self._live.update(Group(Rule(style="bright_black"), *texts), refresh=True)

    def close(self) -> None:
        with suppress(OSError):
            self._live.stop()

    def _print(self, text: str, colour: str | None = None) -> None:
        with suppress(OSError):
            self._console.print(Text(plain(text), colour or ""), soft_wrap=True)


class JsonDisplay(PlainDisplay):
    def show(self, news: list[Record], state: State) -> None:
        self._emit(*map(story.as_json, news))

    def conclude(self, recap: Recap) -> None:
        super().conclude(recap)
        self._emit(recap.as_json())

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
    return LiveDisplay() if sys.stdout.isatty() and os.environ.get("TERM") != "dumb" else PlainDisplay()


def _panel(state: State, now: float) -> list[str]:
    if not (goal := state.live_goal):
        return ["Finishing…" if state.loop_ran else "Starting Pi…"]
    doing = countdown(state.wait, now) if state.wait else activity(state)
    return [
        f"Goal: {shorten(goal.text, 200)}",
        f"Iteration {goal.iteration}/{state.settings.max_iterations} · {doing}",
        *(check_progress(state, check.name, now) for check in state.branch.checks),
        spend(state, goal, now),
    ]
