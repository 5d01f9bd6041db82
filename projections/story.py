"""Each event as a line of the story: what happened, and why."""

import msgspec

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Record, Unknown
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.events.evidence import Names, NeedChange
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.text import restores
from pi_dogged.domain.text.checks import changed_files, exit_text, glob_counts, mark
from pi_dogged.domain.text.evidence_line import names, tests_text
from pi_dogged.domain.text.notices import ending, journal_recovered
from pi_dogged.domain.text.status import background_line, wait_line
from pi_dogged.domain.text.units import count, duration, listing, shorten
from pi_dogged.domain.text.warnings import warnings_of
from pi_dogged.projections.outcome import iso

_WIDTH = 500
_COMMAND_KEYS = ("command", "text", "question", "notifyCommand", "setup")
_WAIT_ENDS: dict[d.WaitEnd, str] = {
    "probe": "An hour has passed: trying whether the limit was lifted early",
    "skipped": "The user skipped the wait",
    "credentials": "Pi's credentials changed, so the wait is over",
    "model_picked": "The user picked another model, so the wait is over",
    "message": "A message ended the wait",
    "cancelled": "The wait was cancelled",
}


def headline(record: Record) -> str | None:
    """None for the routine events that the story does without."""
    told = _watchdog(record.event, record.time) or _goal(record.event) or _gauntlet(record.event)
    told = told or _evidence(record.event) or _background(record.event, record.time) or _session(record.event)
    if warnings := " ".join(warnings_of(record.event)):
        told = f"{told.rstrip('.')}. {warnings}" if told else warnings
    if told and isinstance(record.event, d.GoalEnded) and record.event.question:
        return f"{told} {' '.join(record.event.question.split())}"
    return told and shorten(told, _WIDTH)


def line(record: Record) -> str:
    """For any event."""
    return headline(record) or shorten(_details(record.event), _WIDTH)


def as_json(record: Record) -> dict[str, object]:
    """Public: the first keys here, and each event's fields. A nested result, wait or check is laid flat."""
    fields = _fields(record.event)
    for key in ("result", "wait", "check", "trial"):
        if isinstance(nested := fields.get(key), dict):
            del fields[key]
            fields |= nested
    if isinstance(until := fields.get("until"), float):
        fields["until"] = iso(until)
    head = {"position": record.position, "time": iso(record.time), "session": record.session, "type": tag(record)}
    return head | fields | head | {"entries": record.entries, "summary": line(record)}


def tag(record: Record) -> str:
    return record.event.stored_tag if isinstance(record.event, Unknown) else record.event.tag()


def _watchdog(event: Event, time: float) -> str | None:
    match event:
        case d.WatchdogToggled():
            return f"The watchdog was turned {'on' if event.enabled else 'off'}"
        case d.ErrorClassified():
            return f"{event.model or 'The model'} failed ({event.kind}): {event.error}"
        case d.WaitStarted(wait=wait) if wait.source == "fallback":
            return f"Turning to {wait.model} in {duration(wait.until - time)}" if wait.until > time else None
        case d.WaitStarted():
            return wait_line(event.wait, time, with_error=False)
        case d.WaitEnded():
            return _WAIT_ENDS.get(event.cause)
        case d.ContinuationSent(kind="retry"):
            return f'Continued with "." (attempt {event.number}, after {event.reason.partition(":")[0]})'
        case d.ModelSwitched():
            return f"Switched from {event.previous} to {event.model}: {event.reason}"
        case d.OutageEnded():
            return f"Recovered after {count(event.attempts, 'attempt')} and {duration(event.seconds)}"
        case d.RetryDeclined():
            return event.reason
    return None


def _goal(event: Event) -> str | None:
    match event:
        case d.GoalStarted():
            return f"Goal set{' by the model' if event.by == 'model' else ''}: {event.goal}"
        case d.GoalPaused():
            return f"Goal paused: {event.reason}"
        case f.SteeringReceived(action="say"):
            return f"A message for the model, from {event.origin}: {mask(event.text[: 8 * _WIDTH])}"
        case d.MessageQueued(message=message) if message.verified:
            return f"The user said: {mask(message.text[: 8 * _WIDTH])}"
        case d.GoalResumed():
            return "Goal resumed"
        case d.WorkInterrupted():
            return f"Work was interrupted, and goes on: {event.what}"
        case d.GoalEnded():
            return ending(event)
        case d.ContinuationSent(kind="report"):
            context = ", with a fresh context" if event.fresh_context else ""
            return f"Sent the model back to work (iteration {event.number}{context}); {event.reason}"
        case d.CommandRefused():
            return event.reason
        case d.QuestionAsked():
            return f"Asked the user. {mask(event.question)}"
        case f.QuestionAnswered():
            return "The user agreed" if event.approved else None
        case f.FilesRestored():
            return event.problem or restores.headline(event)
        case f.RestorePreviewed():
            return event.problem
        case d.RestoreCancelled():
            return f"Nothing was restored: {event.reason}"
        case f.NotificationFinished():
            return f"notifyCommand failed: {event.problem}" if event.problem else "Ran notifyCommand"
    return None


def _gauntlet(event: Event) -> str | None:
    match event:
        case d.SeedLoaded():
            checks = [f"{check.name}: {check.shown_command}" for check in event.checks]
            return f"From the project's settings: {listing([*checks, *(f'protect {glob}' for glob in event.protect)])}"
        case d.CheckAdded(check=check):
            return (
                f"The {event.by} {'replaced' if event.replaced else 'added'} check {check.name}: {check.shown_command}"
            )
        case d.CheckRemoved():
            return f"The {event.by} removed check {event.name}"
        case d.FilesProtected():
            return f"Protected {event.glob}"
        case d.FilesUnprotected():
            return f"No longer protected: {event.glob}"
        case f.CheckFinished(result=result) | d.CheckReused(result=result):
            return _result_line(result)
        case d.FilesChangedMeanwhile():
            return f"The pass does not stand, since these files changed meanwhile: {listing(event.paths)}"
        case d.FlakeFound():
            return f"{event.name} is flaky: it both passed and failed on the same files"
        case f.FilesPinned(problem=None):
            return " ".join(filter(None, [glob_counts(event.counts), *event.notes]))
        case f.FilesCounted():
            return glob_counts(event.counts)
        case f.FilesPinned() | f.FilesInspected() if event.problem or event.notes:
            return event.problem or " ".join(event.notes)
        case f.FilesInspected() if event.tampered:
            return f"Protected files differ: {changed_files(event.tampered)}"
        case d.GauntletCancelled():
            return f"The checks were cancelled: {event.reason}"
    return None


def _evidence(event: Event) -> str | None:
    match event:
        case d.FilesMadeEditable():
            return f"Editable: {event.glob}"
        case f.BaselineCheckFinished(result=result):
            return f"Baseline: {_result_line(result)}"
        case d.BaselineCancelled():
            return f"The baseline was cancelled: {event.reason}"
        case f.EditsFound(edits=edits) if edits.reverted:
            changes = tuple(dict.fromkeys(change for each in edits.reverted.values() for change in each))
            return f"Running {listing(tuple(edits.reverted))} again without these edits: {changed_files(changes)}"
        case f.OriginalsRunFinished():
            return event.problem or f"With the originals: {'; '.join(map(_result_line, event.results))}"
        case d.NewTestsRunStarted():
            return f"Running {listing(event.checks)} with the new tests on the old source"
        case f.NewTestsRunFinished(need_change=None):
            return "It cannot be told which new tests need the change" + (f": {event.problem}" if event.problem else "")
        case f.NewTestsRunFinished(need_change=NeedChange(added=added, changed=changed)):
            needing = Names.joined([added, changed])
            return f"These need the change: {names(needing)}" if needing else "No new test needs the change"
        case d.ReviewRequested():
            return f"Asked {event.model or 'the model'} to review" + "".join(
                f"; {doubt.detail}" for doubt in event.doubts
            )
        case f.ReviewerLooked():
            return f"The reviewer looked at the files: {listing(event.looks)}"
        case f.ReviewAnswered(approved=bool(approved)):
            return f"The reviewer {'approved' if approved else 'refused'}: {event.reason}"
        case f.ReviewAnswered(error=""):
            return f"The reviewer's answer is unusable: {event.reason}"
    return None


def _result_line(result: Result) -> str:
    timed = result.duration_ms and not result.cached and result.exit_code is not None
    took = f" in {duration(result.duration_ms / 1000)}" if timed else ""
    tests = tests_text(result.tests)
    return f"{mark(result)} {result.name}: {exit_text(result)}{took}" + (tests and f" ({tests})")


def _background(event: Event, time: float) -> str | None:
    match event:
        case d.BackgroundWaitStarted():
            return background_line(event, time)
        case f.BackgroundChanged():
            return (
                f"{'A background job ended' if event.what == 'job' else 'The files changed'}, so the checks run again"
            )
        case d.BackgroundWaitExpired():
            return f"No longer waiting for {listing([job.name for job in event.jobs])}"
        case f.MachineResumed():
            return f"The machine was suspended for {duration(event.seconds)}"
    return None


def _session(event: Event) -> str | None:
    match event:
        case f.SessionOpened():
            how = "dogged run" if event.supervised else event.mode
            return f"Opened in {event.cwd} ({how})" + (f", as a fork of {event.parent}" if event.parent else "")
        case f.SessionClosed(reason="died"):
            return "Pi died"
        case f.SettingsLoaded():
            defaults, values = msgspec.to_builtins(Settings()), msgspec.to_builtins(event.settings)
            changed = [f"{key}={mask(_json(value))}" for key, value in values.items() if value != defaults.get(key)]
            return "; ".join([*([f"Settings: {', '.join(changed)}"] if changed else []), *event.problems]) or None
        case f.BranchEntered(owner=int(owner)):
            return f"The loop is running in another Pi (pid {owner}), so this one only looks on"
        case f.BranchEntered() if event.adopted_from and event.reason != "import":  # An import tells what changed.
            goal = event.branch.goal
            told = f'"{shorten(goal.text, 80)}", {goal.status} at iteration {goal.iteration}' if goal else "no goal"
            return f"From {event.adopted_from}'s entry: {told}, {count(len(event.branch.checks), 'check')}"
        case f.BranchEntered(reason="tree"):
            return f"Moved in the tree to {event.leaf or 'its root'}"
        case f.JournalRecovered():
            return journal_recovered(event)
        case f.GoalDropped():
            return "The user dropped the goal" + (f", with its branch {event.branch}" if event.branch else "")
        case f.PullRequestOpened():
            return f"Pushed {event.commit[:10]} to {event.branch}" + (f", for {event.url}" if event.url else "")
        case f.PullRequestRead():
            return f"The model was given {count(len(event.ids), 'item')} from the pull request"
        case f.CommitChecked() if event.faults:
            return f"The commit is not fit to push: {event.faults[0].splitlines()[0]}"
        case f.FeederReplaced():
            return "The feeder died, and was replaced"
        case f.PromptReceived(by_user=True):
            return "The user sent a message"
        case f.TurnEnded(aborted=True):
            return "A turn was aborted"
        case f.AgentCompacted():
            return "The context was compacted" + (f" ({event.reason})" if event.reason else "")
        case f.CompactionFailed():
            return "A compaction failed"
        case f.ModelRefused():
            return f"Pi could not switch to {event.model}"
        case f.ModelChanged(by_user=True):
            return f"The user picked {event.model}"
    return None


def _details(event: Event) -> str:
    if isinstance(event, f.BranchEntered | f.SettingsLoaded):
        return getattr(event, "reason", "the defaults")
    fields = _fields(event).items()
    return " ".join(f"{key}={_json(value)}" for key, value in fields if value and key not in ("type", "zone"))


def _fields(event: Event) -> dict[str, object]:
    fields: dict[str, object] = msgspec.to_builtins(event)
    return {key: _with_commands_masked(key, value) for key, value in fields.items()}


def _with_commands_masked(key: str, value: object) -> object:
    """Commands are stored as they are, since they have to be run."""
    match value:
        case str() if key in _COMMAND_KEYS:
            return mask(value)
        case dict():
            return {inner: _with_commands_masked(inner, item) for inner, item in value.items()}
        case list() | tuple():
            return [_with_commands_masked(key, item) for item in value]
    return value


def _json(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
