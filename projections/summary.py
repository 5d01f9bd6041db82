"""A session's totals. They count every branch, and only what happened in the session itself.

A fork's stream starts from its parent's state but repeats none of its events, so summing sessions
counts shared history once.
"""

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Place, Record
from pi_dogged.domain.events.branch import Wait
from pi_dogged.domain.pi_session import import_events
from pi_dogged.domain.state.model import State, Status
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.evidence_line import evidence_line
from pi_dogged.domain.text.next_steps import answer_command
from pi_dogged.domain.text.units import shorten
from pi_dogged.projections.spend import Spent, model_of

SLOT_S = 900  # Every zone's midnight falls between two slots, so what is stored need not know the zone.
_WIDTH = 400


class ErrorTally(Struct):
    provider: str
    kind: str
    errors: int = 0
    seconds_lost: float = 0.0


class CheckTally(Struct):
    name: str
    command: str
    runs: int = 0
    failures: int = 0
    flakes: int = 0
    total_ms: int = 0
    longest_ms: int = 0


class Turn(Struct):
    """A stream's latest turn. Time is lost from a failed turn's start until the next turn, or the run's end."""

    started: float
    error: str | None = None
    until: float | None = None  # The planned end of the wait that follows it.


class Summary(Struct):
    session: str
    cwd: str = ""
    project: str = ""  # The user's folder, if `cwd` is a worktree of ours.
    batch: str = ""
    file: str | None = None
    parent: str | None = None
    started: float = 0.0
    updated: float = 0.0
    used: bool = False  # More happened than Pi opening and closing it.
    events: int = 0
    goals: int = 0
    tokens: int = 0
    cost: float = 0.0
    retries: int = 0
    errors: dict[str, ErrorTally] = {}
    checks: dict[str, CheckTally] = {}
    commands: dict[str, str] = {}  # The one that each check last ran.
    turns: dict[str, Turn] = {}
    spend: dict[str, dict[int, Spent]] = {}  # By model, and by slot of time.
    is_imported: bool = False
    is_dropped: bool = False
    pull_request: str = ""

    @property
    def seconds_lost(self) -> float:
        return round(sum(tally.seconds_lost for tally in self.errors.values()), 3)


def add(summary: Summary, record: Record) -> None:
    """In place, since a journal can hold millions."""
    event = record.event
    summary.started = min(summary.started, record.time) if summary.events else record.time
    summary.updated = max(summary.updated, record.time)
    summary.events += 1
    if isinstance(event, f.Spending):
        summary.tokens += event.tokens
        summary.cost = round(summary.cost + event.cost, 9)
        if event.tokens or event.cost:
            slots, slot = summary.spend.setdefault(model_of(event), {}), int(record.time // SLOT_S)
            slots[slot] = slots.get(slot, Spent()).plus(event)
    summary.is_dropped &= not isinstance(event, d.GoalStarted | d.GoalResumed)
    match event:
        case f.TurnStarted() | d.ReviewRequested():
            _close_turn(summary, record)
            summary.turns[record.stream], summary.used = Turn(record.time), True
        case f.AgentSettled() | f.SessionClosed() | f.BranchEntered():
            _close_turn(summary, record)
            summary.used |= isinstance(event, f.BranchEntered) and (event.answered or event.branch.has_state)
        case f.GoalDropped():
            summary.is_dropped = True
        case f.PullRequestOpened():
            summary.pull_request = event.url or summary.pull_request
        case f.SessionOpened():
            summary.is_imported = summary.is_imported if event.mode == "cli" else event.mode == import_events.MODE
            summary.cwd, summary.file = event.cwd or summary.cwd, event.file or summary.file
            summary.parent = event.parent or summary.parent
            summary.project, summary.batch = event.project or summary.project, event.batch or summary.batch
        case f.CommandReceived(by="user" | "model") | d.GoalStarted():  # A run may yet be refused.
            summary.used = True
            summary.goals += isinstance(event, d.GoalStarted)
        case d.ErrorClassified():
            key = _error_key(summary, event.model, event.kind)
            summary.errors[key].errors += 1
            summary.turns.setdefault(record.stream, Turn(record.time)).error = key
        case d.WaitStarted():
            _start_wait(summary, record, event.wait)
        case d.ContinuationSent():
            summary.retries += event.kind == "retry"
        case f.CheckFinished(result=result):
            summary.commands[result.name] = result.shown_command
            tally = _check(summary, result.name)
            tally.runs += 1
            tally.failures += not result.passed
            tally.total_ms += result.duration_ms
            tally.longest_ms = max(tally.longest_ms, result.duration_ms)
        case d.FlakeFound():
            _check(summary, event.name).flakes += 1


def as_of(summary: Summary, now: float) -> Summary:
    """With the time that waits still open have lost so far."""
    errors = {key: replace(tally) for key, tally in summary.errors.items()}
    for turn in summary.turns.values():
        if turn.error and turn.until:
            _lose(errors[turn.error], min(now, turn.until) - turn.started)
    return replace(summary, errors=errors, turns={})


def _error_key(summary: Summary, model: str, kind: str) -> str:
    provider = model.partition("/")[0] or "unknown"
    key = f"{provider} {kind}"
    summary.errors.setdefault(key, ErrorTally(provider, kind))
    return key


def _start_wait(summary: Summary, record: Record, wait: Wait) -> None:
    """After a crash a new stream takes the wait up, with no turn of its own. The old one may never have closed."""
    turns = summary.turns
    if record.stream not in turns:
        crashed = next((stream for stream, turn in turns.items() if turn.until == wait.until), None)
        turns[record.stream] = (
            turns.pop(crashed) if crashed else Turn(record.time, _error_key(summary, wait.model, wait.kind))
        )
    turns[record.stream].until = wait.until


def _check(summary: Summary, name: str) -> CheckTally:
    command = summary.commands.get(name, "")
    return summary.checks.setdefault(f"{name}\n{command}", CheckTally(name, command))


def _close_turn(summary: Summary, record: Record) -> None:
    if (turn := summary.turns.pop(record.stream, None)) and turn.error:
        _lose(summary.errors[turn.error], record.time - turn.started)


def _lose(tally: ErrorTally, seconds: float) -> None:
    tally.seconds_lost = round(tally.seconds_lost + max(0, seconds), 3)


class SessionRow(Struct):
    summary: Summary
    head: Place | None = None  # Of the latest state, which the rest describes.
    goal: str | None = None
    status: Status = "idle"
    iteration: int = 0
    reason: str = ""
    evidence: str = ""
    doubts: str = ""  # Of a pass.
    question: str = ""
    answer_command: str = ""

    @property
    def project(self) -> str:
        return self.summary.project or self.summary.cwd


def row_of(summary: Summary, head: Place, state: State) -> SessionRow:
    if not (goal := state.branch.goal):
        return SessionRow(summary, head, status=state.status)
    assessment = goal.evidence.assessment if goal.evidence and goal.status == "passed" else None
    doubts = "; ".join(doubt.detail for doubt in assessment.doubts) if assessment else ""
    reason, evidence, doubts = (shorten(text, _WIDTH) for text in (goal.reason, evidence_line(state), doubts))
    row = SessionRow(summary, head, goal.text, state.status, goal.iteration, reason, evidence, doubts)
    return replace(row, question=goal.question, answer_command=answer_command(state)) if goal.question else row
