"""How events change the goal: its status, its spend, and what it remembers of gauntlet runs."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.events.branch import Check, Goal, Message
from pi_dogged.domain.events.evidence import Evidence
from pi_dogged.domain.state.agent import TurnRunning
from pi_dogged.domain.state.evolve_checks import without
from pi_dogged.domain.state.evolve_evidence import evolve_evidence
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace

_REMEMBERED_RESULTS = 200
_REMEMBERED_VERDICTS = 200
_REMEMBERED_MESSAGES = 50
_REMEMBERED_CHARACTERS = 4000


def evolve_goal(state: State, event: Event) -> Goal | None:
    if isinstance(event, d.GoalStarted):
        evidence, follows = Evidence() if event.evidence else None, bool(state.branch.goal)
        return Goal(
            event.id,
            event.goal,
            evidence=evidence,
            started=state.time,
            by_model=event.by == "model",
            follows_another=follows,
            default_review=event.default_review,
        )
    if not (goal := state.branch.goal):
        return None
    if goal.evidence and (evolved := evolve_evidence(goal.evidence, event)) is not goal.evidence:
        goal = replace(goal, evidence=evolved)
        if isinstance(event, f.OriginalsRecorded) and event.when == "start" and not state.live_goal:
            return replace(goal, evidence=replace(evolved, stage="ready"))  # The model begins, with no baseline.
        if isinstance(event, f.OriginalsRecorded) and event.when == "baseline":
            goal = replace(goal, written_by_baseline=event.written)
            return replace(goal, starting_files=None, pins={}) if event.wrote_files else goal  # Not the model's work.
    if isinstance(event, f.Spending) and _is_the_goals(state, event):
        return replace(goal, tokens=goal.tokens + event.tokens, cost=round(goal.cost + event.cost, 9))
    run = state.gauntlet if state.open_goal else None
    if isinstance(event, d.GauntletFinished | d.FilesChangedMeanwhile) and run and run.after:
        goal = replace(goal, written_by_checks=run.after.writes.paths)
    match event:
        case f.ToolStarted():
            return replace(goal, tool_called=True)
        case d.MessageQueued():
            return replace(goal, messages=(*goal.messages, event.message)[-_REMEMBERED_MESSAGES:])
        case f.MessageDelivered():
            return replace(goal, messages=tuple(_delivered(m) if m.id == event.id else m for m in goal.messages))
        case d.GoalResumed():
            verdicts = (*goal.verdicts[:-1], *(replace(last, idle_reports=0) for last in goal.verdicts[-1:]))
            return replace(goal, status="running", reason="", verdicts=verdicts, question="")
        case f.PromptReceived(by_user=True) if goal.question:
            return replace(goal, question="")
        case d.GoalPaused():
            return replace(goal, status="paused", reason=event.reason)
        case d.GoalEnded():
            return replace(
                goal,
                status=event.status,
                reason=event.reason,
                tests_changed=event.tests_changed,
                question=event.question,
            )
        case d.ContinuationSent(kind="report"):
            return replace(goal, iteration=event.number)
        case f.FilesPinned():
            return replace(
                goal, pins=goal.pins | event.pins, starting_files=event.starting_files or goal.starting_files
            )
        case d.FilesUnprotected():
            return replace(goal, pins=without(goal.pins, event.glob))
        case f.FilesRestored() if event.saved and state.restoring and state.restoring.started.store in ("", goal.id):
            return replace(goal, undo=event.saved)
        case d.CheckAdded(check=Check(name=name)) | d.CheckRemoved(name=name):
            return replace(goal, seen={key: was for key, was in goal.seen.items() if key.partition(" ")[2] != name})
        case f.CommitChecked() if event.faults:
            return replace(goal, commit_faults=event.faults)
        case d.FlakeFound() if run and event.name not in goal.flaky:
            return replace(goal, flaky=(*goal.flaky, event.name))
        case d.GauntletFinished() if run and run.files:
            ran = {f"{run.files} {name}": result.passed for name, result in run.results.items() if not result.cached}
            return replace(goal, seen=dict([*(goal.seen | ran).items()][-_REMEMBERED_RESULTS:]))
        case d.GauntletJudged():
            return replace(goal, verdicts=(*goal.verdicts, event.verdict)[-_REMEMBERED_VERDICTS:], tool_called=False)
    return goal


def _delivered(message: Message) -> Message:
    """Only the reviewer reads it from now on."""
    return replace(message, text=message.text[:_REMEMBERED_CHARACTERS], delivered=True)


def _is_the_goals(state: State, spending: f.Spending) -> bool:
    """A turn is paid for when it ends, which may be after the pause that cut it short."""
    turn, late = state.agent.turn, isinstance(spending, f.UsageNoted) and spending.late
    return bool(state.live_goal) or (isinstance(turn, TurnRunning) and turn.for_goal) or state.floor == "goal" or late
