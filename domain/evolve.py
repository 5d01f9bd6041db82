"""The fold. Live state, `replay` and branch restore all come from `evolve`.

No rule is consulted here, so a journal folds to the same state whatever a later release would have
decided.
"""

from typing import TypeVar

from msgspec.structs import replace

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.branch import Fallback, Goal, Outage, Result
from pi_dogged.domain.events import Event, Record
from pi_dogged.domain.state import Round, Run, State

_V = TypeVar("_V")
_REMEMBERED_RESULTS = 200
_REMEMBERED_TRIALS = 200


def evolve(state: State, record: Record) -> State:
    if goal := state.live_goal:
        state = state.with_goal(seconds=round(max(0, goal.seconds + record.time - state.time), 3))
    state = apply(replace(state, time=record.time, session=state.session or record.session), record.event)
    return state.with_run(leaf=record.entries[-1]) if record.entries else state


def apply(state: State, event: Event) -> State:
    """Evolve by an event that happens at `state.time`."""
    if isinstance(event, f.Spending) and (goal := state.branch.goal) and _is_the_goals(state, event):
        state = state.with_goal(tokens=goal.tokens + event.tokens, cost=round(goal.cost + event.cost, 9))
    for concern in (_lifecycle, _session, _plan, _goal, _gauntlet, _outage):
        if (changed := concern(state, event)) is not None:
            return changed
    return state


def _is_the_goals(state: State, spending: f.Spending) -> bool:
    """A turn is paid for when it ends, which may be after the pause that cut it short."""
    return bool(state.live_goal) or state.run.turn_is_goals or (isinstance(spending, f.UsageNoted) and spending.late)


def _lifecycle(state: State, event: Event) -> State | None:
    run = state.run
    match event:
        case f.PromptReceived():
            return state.with_run(queued=run.phase != "idle", user_spoke=run.user_spoke or event.by_user)
        case f.AgentStarted():
            if run.phase == "idle" and not state.wait:
                state = state.with_branch(outage=None)
            # A verdict is about the run before; a gauntlet run on request goes on.
            kept = None if run.round and run.round.judged else run.round
            return state.with_run(phase="working", failure=None, failure_hidden=False, turn_is_last=False, round=kept)
        case f.TurnStarted():
            model = event.model or run.model
            return state.with_run(
                model=model,
                turn_model=model,
                turn_started=state.time,
                turn_is_goals=bool(state.live_goal),
                turn_is_last=False,
                queued=False,
                brief_in_flight=False,
                compaction_failed=False,
            )
        case f.ToolStarted():
            return state.with_goal(tool_called=True).with_run(tools=(*run.tools, event.tool))
        case f.ToolFinished() if event.tool in run.tools:
            index = run.tools.index(event.tool)
            return state.with_run(tools=run.tools[:index] + run.tools[index + 1 :])
        case f.TurnEnded():
            return state.with_run(
                answered=run.answered or event.completed,
                turn_is_last=event.completed and not event.tool_calls,
                aborting=run.aborting or event.aborted,
                turn_is_goals=False,
                failure=None,
                tools=(),
            )
        case f.AgentEnded():
            return state.with_run(phase="ended", queued=event.queued)
        case f.AgentStopped():
            forgotten = run.compacted and not event.goal_visible
            return state.with_run(phase="stopped", queued=event.queued, goal_forgotten=forgotten)
        case f.AgentAborted() | d.AbortRequested():
            return state.with_run(aborting=run.phase != "idle")
        case f.AgentSettled():
            return state.with_run(phase="idle", aborting=False, queued=False, failure=None, asking=False)
        case f.CompactionFailed():
            return state.with_run(compaction_failed=True)
        case f.AgentCompacted():
            if fallback := state.branch.fallback:
                resting = {model: until for model, until in fallback.resting.items() if until is not None}
                state = state.with_branch(fallback=replace(fallback, resting=resting))
            return state.with_run(compacted=True)
    return None


def _session(state: State, event: Event) -> State | None:
    match event:
        case f.SessionOpened():
            return replace(state, host=event)
        case f.SettingsLoaded():
            return replace(state, settings=event.settings)
        case d.WatchdogToggled():
            return replace(state, settings=replace(state.settings, enabled=event.enabled))
        case f.BranchEntered():
            # The branch may have been compacted before we saw it.
            run = Run(leaf=event.leaf, model=event.model, answered=event.answered, compacted=True)
            state = replace(state, branch=event.branch, run=run, entered=True)
            left_fallback = event.branch.fallback and event.branch.fallback.current != event.model
            return state.with_branch(fallback=None) if left_fallback else state
        case d.QuestionAsked():
            return state.with_run(asking=True)
        case f.QuestionAnswered():
            return state.with_run(asking=False)
        case d.RestoreStarted():
            return state.with_run(restoring=event)
        case f.FilesRestored():
            return (state.with_goal(undo=event.saved) if event.saved else state).with_run(restoring=None)
    return None


def _plan(state: State, event: Event) -> State | None:
    branch = state.branch
    match event:
        case d.SeedLoaded():
            return state.with_branch(has_state=True, checks=event.checks, protect=event.protect)
        case d.CheckAdded(check=added):
            checks = tuple(added if check.name == added.name else check for check in branch.checks)
            checks = checks if added in checks else (*checks, added)
            return _forget(state, added.name).with_branch(has_state=True, checks=checks)
        case d.CheckRemoved():
            checks = tuple(check for check in branch.checks if check.name != event.name)
            return _forget(state, event.name).with_branch(checks=checks)
        case d.FilesProtected():
            return _reopen(state).with_branch(has_state=True, protect=(*branch.protect, event.glob))
        case d.FilesUnprotected():
            state = state.with_goal(pins=_without(branch.goal.pins, event.glob)) if branch.goal else state
            protect = tuple(glob for glob in branch.protect if glob != event.glob)
            return _reopen(state).with_round(before=None).with_branch(protect=protect)
        case f.FilesPinned() if goal := branch.goal:
            return state.with_goal(pins=goal.pins | event.pins, baseline=event.baseline or goal.baseline)
    return None


def _forget(state: State, name: str) -> State:
    """What a check did under its old command says nothing of the new one."""
    if current := state.run.round:
        state = _reopen(state).with_round(
            running=_without(current.running, name),
            attempts=_without(current.attempts, name),
            results=_without(current.results, name),
        )
    if goal := state.branch.goal:
        state = state.with_goal(seen={k: v for k, v in goal.seen.items() if k.partition(" ")[2] != name})
    return state.with_branch(results=_without(state.branch.results, name))


def _reopen(state: State) -> State:
    """A verdict that awaits judgement has to cover the plan as it is now."""
    current = state.run.round
    if current and current.finished and not current.judged:
        return state.with_run(round=None)
    return state.with_round(finished=False, after=None)


def _approve(state: State) -> State:
    return state.with_branch(checks=tuple(replace(c, needs_approval=False) for c in state.branch.checks))


def _goal(state: State, event: Event) -> State | None:
    goal = state.branch.goal
    match event:
        case d.GoalStarted():
            state = _approve(state).with_branch(goal=Goal(event.id, event.goal), results={})
            state = state.with_run(brief_due=event.by != "model", interruption=None, compacted=False)
            return replace(state, loop_ran=True)
        case d.GoalResumed() if goal:
            trials = (*goal.trials[:-1], *(replace(last, idle_reports=0) for last in goal.trials[-1:]))
            state = state.with_goal(status="running", reason="", trials=trials).with_run(brief_due=True)
            return replace(state, loop_ran=True)
        case d.WorkInterrupted():
            return replace(state.with_run(brief_due=True, interruption=event.what), loop_ran=True)
        case d.GoalBriefed():
            return state.with_run(brief_due=False, brief_in_flight=True, interruption=None, compacted=False)
        case d.GoalPaused():
            return _halt(state.with_goal(status="paused", reason=event.reason))
        case d.GoalEnded():
            state = state.with_goal(status=event.status, reason=event.reason, tests_changed=event.tests_changed)
            return _halt(state).with_run(user_spoke=False)
        case d.ContinuationSent(kind="report"):
            return state.with_goal(iteration=event.number).with_run(phase="continuing", compacted=False)
    return None


def _halt(state: State) -> State:
    return state.with_run(brief_due=False, brief_in_flight=False, interruption=None)


def _gauntlet(state: State, event: Event) -> State | None:
    current, goal = state.run.round, state.branch.goal
    match event:
        case d.GauntletStarted():
            state = replace(_approve(state), rounds=state.rounds + 1)
            return state.with_run(round=Round(state.rounds, event.judged))
        case f.FilesInspected() if current:
            return state.with_round(after=event) if current.before else state.with_round(before=event)
        case d.CheckStarted() if current:
            return state.with_round(
                running=current.running | {event.name: state.time},
                attempts=current.attempts | {event.name: event.attempt},
            )
        case f.CheckFinished() | d.CheckReused():
            return _record_result(state, event.result)
        case d.FlakeFound() if current:
            if goal and state.open_goal and event.name not in goal.flaky:
                state = state.with_goal(flaky=(*goal.flaky, event.name))
            return state.with_round(flaky=(*current.flaky, event.name))
        case d.GauntletFinished() if current:
            if goal and state.open_goal and current.tree:
                ran = {f"{current.tree} {n}": r.passed for n, r in current.results.items() if not r.cached}
                state = state.with_goal(seen=dict([*(goal.seen | ran).items()][-_REMEMBERED_RESULTS:]))
            return state.with_round(finished=True)
        case d.GauntletCancelled():
            return state.with_run(round=None)
        case d.GauntletJudged() if goal:
            return state.with_goal(trials=(*goal.trials, event.trial)[-_REMEMBERED_TRIALS:], tool_called=False)
    return None


def _record_result(state: State, result: Result) -> State:
    if current := state.run.round:
        running = _without(current.running, result.name)
        state = state.with_round(running=running, results=current.results | {result.name: result})
    return state.with_branch(results=state.branch.results | {result.name: result})


def _outage(state: State, event: Event) -> State | None:
    outage, fallback, run = state.branch.outage, state.branch.fallback, state.run
    match event:
        case d.ErrorClassified():
            return state.with_run(failure=event, failed_at=state.time)
        case d.WaitStarted():
            since, failures = (outage.since, outage.failures + 1) if outage else (state.time, 1)
            state = state.with_branch(outage=Outage(since, event.wait, failures))
            if run.phase == "stopped":
                state = state.with_run(phase="continuing", failure_hidden=True)
            return state.with_run(waiting_since=state.time)
        case d.WaitEnded():
            return state.with_run(waiting_since=None)
        case d.OutageEnded() | d.RetryDeclined():
            return state.with_branch(outage=None)
        case d.ModelRested():
            fallback = fallback or Fallback(run.model, run.model, {})
            resting = fallback.resting | {event.model: event.until}
            return state.with_branch(fallback=replace(fallback, resting=resting))
        case d.ModelSwitched():
            moved = replace(fallback, current=event.model) if fallback else None
            state = state.with_branch(fallback=moved, outage=outage and replace(outage, failures=0))
            return state.with_run(model=event.model)
        case f.ModelRefused():
            return state.with_branch(fallback=fallback and replace(fallback, current=event.kept)).with_run(
                model=event.kept
            )
        case f.ModelChanged():
            return (state.with_branch(fallback=None) if event.by_user else state).with_run(model=event.model)
    return None


def _without(mapping: dict[str, _V], key: str) -> dict[str, _V]:
    return {name: value for name, value in mapping.items() if name != key}
