"""What the user is told as things happen."""

from typing import Literal

from msgspec import Struct

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Event
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.checks import changed_files, check_lines
from pi_dogged.domain.texts.status import wait_line
from pi_dogged.domain.texts.units import count, listing, shorten

Level = Literal["info", "warning", "error"]

_ADVICE = {
    "context_overflow": "The conversation does not fit the model. What would help: /compact, /tree to before a large "
    "message, or a model with a larger window (/model, or fallbackModels in watchdog.json). Retrying slowly meanwhile.",
    "auth": "The provider refuses the credentials. Use /login; the watchdog goes on as soon as they change.",
    "billing": "The provider asks for payment. Add credit, or pick another model; the watchdog keeps trying.",
}


class Notice(Struct, frozen=True):
    text: str
    level: Level = "info"


def notices(event: Event, state: State) -> list[Notice]:
    """`state` is the one after the event's whole batch."""
    warnings = [Notice(text, "warning") for text in _warnings(event, state)]
    return [*([Notice(text)] if (text := _news(event, state)) else []), *warnings]


def _news(event: Event, state: State) -> str | None:
    match event:
        case d.WatchdogToggled():
            return f"Watchdog is {'on' if event.enabled else 'off'}."
        case d.SeedLoaded():
            return "\n".join(
                ["Loaded from .pi/gauntlet.json, to run unattended once a goal starts:", *check_lines(state)]
            )
        case d.CheckAdded(check=check):
            return f"{'Replaced' if event.replaced else 'Added'} check {check.name}: {check.command}"
        case d.CheckRemoved():
            return f"Removed check {event.name}."
        case d.FilesProtected():
            return f"Protected {event.glob}."
        case d.FilesUnprotected():
            return f"{event.glob} is no longer protected."
        case d.GoalStarted():
            how = (" by the model" if event.by == "model" else "") + (
                ", in place of the last" if event.replaced else ""
            )
            return f"Goal set{how}: {shorten(event.goal, 200)}"
        case d.GauntletCancelled(judged=False):
            return f"The checks were cancelled: {event.reason}."
        case f.FilesPinned() | f.FilesInspected():
            return "\n".join(event.notes)
        case d.GoalResumed():
            return "Goal resumed."
        case d.GoalPaused() if goal := state.branch.goal:
            return f'Goal paused: {event.reason}. /goal resume carries on with "{shorten(goal.text, 60)}".'
        case d.GoalEnded(status="passed"):
            return ending(event)
        case d.GauntletFinished() if state.run.round and not state.run.round.judged:
            summary = f"{len(event.passing)} of {count(len(event.passing + event.failing), 'check')} passing."
            return "\n".join([summary, *check_lines(state)])
        case f.FilesRestored(problem=None):
            return f"Restored {event.label}: {count(event.changed, 'file')} changed. To undo: /goal restore undo"
        case d.WaitStarted(wait=wait) if state.host.mode in ("print", "json") and wait.until > state.time:
            return wait_line(wait, state.time)
        case d.WaitEnded(cause="skipped"):
            return "Trying again now."
        case d.ModelSwitched():
            return f"Switched from {event.previous} to {event.model} ({event.reason})."
    return None


def _warnings(event: Event, state: State) -> list[str]:
    match event:
        case f.SettingsLoaded():
            remark = ["Defaults stand in for the settings that could not be read."]
            return [*event.problems, *(remark if event.broken and event.problems else [])]
        case f.SeedRead():
            return [*event.problems, *_seed_remarks(event, state)]
        case f.BranchEntered(problem=str(problem)) | f.FilesRestored(problem=str(problem)):
            return [problem]
        case f.FilesRestored() if event.blocked:
            return [f"Left as they are, since git ignores them now: {listing(event.blocked)}"]
        case f.ModelRefused():
            return [f"Pi cannot switch to {event.model}, and stays on {event.kept}."]
        case f.NotificationFinished(problem=str(problem)):
            return [f"notifyCommand failed: {problem}"]
        case f.FilesPinned():
            return [f"The protected glob {glob} matches no file." for glob in event.empty]
        case d.CommandRefused():
            return [event.reason]
        case d.GoalEnded() if event.status != "passed":
            return [ending(event)]
        case d.RetryDeclined(gave_up=True) if not (state.branch.goal and state.branch.goal.reason == event.reason):
            return [event.reason]
        case d.WaitStarted(wait=wait) if wait.kind in _ADVICE and event.new_cause and wait.source != "fallback":
            return [_ADVICE[wait.kind]]
    return []


def ending(event: d.GoalEnded) -> str:
    changed = (
        f" Test files changed during the loop: {changed_files(event.tests_changed)}." if event.tests_changed else ""
    )
    return f"Goal {event.status}: {event.reason.rstrip('.')}.{changed}"


def _seed_remarks(seed: f.SeedRead, state: State) -> list[str]:
    if seed.broken:
        return [] if state.branch.has_state else ["No checks were loaded from .pi/gauntlet.json."]
    session = {c.name: (c.command, c.timeout_ms, c.retries, c.inputs) for c in state.branch.checks}
    project = {c.name: (c.command, c.timeout_ms, c.retries, c.inputs) for c in seed.checks}
    differing = sorted(name for name in session.keys() | project.keys() if session.get(name) != project.get(name))
    differing += ["protect"] if set(seed.protect) != set(state.branch.protect) else []
    if not differing:
        return []
    return [f".pi/gauntlet.json differs from this session's checks ({', '.join(differing)}). The session's stand."]
