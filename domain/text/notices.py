"""What the user is told as things happen."""

from typing import Literal

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text import restores
from pi_dogged.domain.text.checks import changed_files, check_lines, glob_counts
from pi_dogged.domain.text.next_steps import question_lines
from pi_dogged.domain.text.status import background_line, wait_line
from pi_dogged.domain.text.units import count, listing, shorten
from pi_dogged.domain.text.warnings import warnings_of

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
    """`state` is the one after the event's whole transition."""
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
            return f"{'Replaced' if event.replaced else 'Added'} check {check.name}: {check.shown_command}"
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
        case f.FilesPinned():
            return "\n".join(filter(None, [glob_counts(event.counts), *event.notes]))
        case f.FilesCounted():
            return glob_counts(event.counts)
        case f.FilesInspected():
            return "\n".join(event.notes)
        case d.FilesChangedMeanwhile(runs_again=True):
            return f"The checks run again, since these files changed meanwhile: {listing(event.paths)}."
        case d.WorkInterrupted():
            return f"Interrupted the model: {event.what}."
        case d.BackgroundWaitStarted() if state.gauntlet and not state.gauntlet.reruns:
            return background_line(event, state.time)
        case f.SteeringReceived(action="say"):
            return f"A message for the model, from {event.origin}: {shorten(mask(event.text[:4000]), 500)}"
        case d.GoalResumed():
            return "Goal resumed."
        case d.GoalPaused() if goal := state.branch.goal:
            return f'Goal paused: {event.reason}. /goal resume carries on with "{shorten(goal.text, 60)}".'
        case d.GoalEnded(status="passed"):
            return ending(event)
        case d.GauntletFinished() if state.gauntlet and not state.gauntlet.judged:
            summary = f"{len(event.passing)} of {count(len(event.passing + event.failing), 'check')} passing."
            return "\n".join([summary, *check_lines(state)])
        case f.FilesRestored(problem=None) | f.RestorePreviewed(problem=None, dry_run=True):
            return restores.notice(event)
        case d.RestoreCancelled():
            return f"Nothing was restored: {event.reason}."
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
        case f.RestorePreviewed(problem=str(problem)):
            return [problem]
        case f.FilesRestored() | f.RestorePreviewed(dry_run=True):
            return restores.warnings(event)
        case f.FilesCompared() if event.changed:
            return [restores.left_behind(event)]
        case f.JournalRecovered():
            return [journal_recovered(event)]
        case f.ModelRefused():
            return [f"Pi cannot switch to {event.model}, and stays on {event.kept}."]
        case f.NotificationFinished(problem=str(problem)):
            return [f"notifyCommand failed: {problem}"]
        case d.CommandRefused():
            return [event.reason]
        case d.GoalEnded() if event.status != "passed":
            return ["\n".join([ending(event), *question_lines(state)])]
        case d.RetryDeclined(gave_up=True) if not (state.branch.goal and state.branch.goal.reason == event.reason):
            return [event.reason]
        case d.WaitStarted(wait=wait) if wait.kind in _ADVICE and event.new_cause and wait.source != "fallback":
            return [_ADVICE[wait.kind]]
    return warnings_of(event)


def ending(event: d.GoalEnded) -> str:
    changed = (
        f" Test files changed during the loop: {changed_files(event.tests_changed)}." if event.tests_changed else ""
    )
    shown = event.evidence.removesuffix("; nothing changed")  # The reason says so.
    evidence = shown and f" Evidence: {shown.rstrip('.')}."
    return f"Goal {event.status}: {event.reason.rstrip('.')}.{evidence}{changed}"


def journal_recovered(event: f.JournalRecovered) -> str:
    return (
        "The journal was deleted while in use. It has been written again with every event, and goes on. "
        "Checkpoints and logs that were deleted with it are lost. "
        f"Keep DOGGED_HOME out of the project and its cleaning: {event.path}"
    )


def _seed_remarks(seed: f.SeedRead, state: State) -> list[str]:
    if seed.broken:
        return [] if state.branch.has_state else ["No checks were loaded from .pi/gauntlet.json."]
    session = {c.name: replace(c, needs_approval=False) for c in state.branch.checks}
    project = {c.name: replace(c, needs_approval=False) for c in seed.checks}
    differing = sorted(name for name in session.keys() | project.keys() if session.get(name) != project.get(name))
    differing += ["protect"] if set(seed.protect) != set(state.branch.protect) else []
    differing += ["editable"] if set(seed.editable) != set(state.branch.editable) else []
    if not differing:
        return []
    return [f".pi/gauntlet.json differs from this session's checks ({', '.join(differing)}). The session's stand."]
