"""The fold. Live state, `replay` and the loading of a branch all come from `evolve`.

Each part of the state has a fold of its own, which reads the state from before the event. No rule is
consulted, so a journal folds to the same state whatever a later release would have decided.
"""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Record
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.state.agent import Agent
from pi_dogged.domain.state.evolve_agent import evolve_agent, evolve_tools
from pi_dogged.domain.state.evolve_checks import evolve_checks, evolve_gauntlet
from pi_dogged.domain.state.evolve_evidence import evolve_baseline_run
from pi_dogged.domain.state.evolve_goal import evolve_goal
from pi_dogged.domain.state.evolve_outage import evolve_fallback, evolve_outage
from pi_dogged.domain.state.model import State
from pi_dogged.domain.state.restoring import evolve_restoring
from pi_dogged.domain.state.runaway import evolve_runaway
from pi_dogged.domain.structs import replace


def evolve(state: State, record: Record) -> State:
    branch = state.branch
    if goal := state.live_goal:
        branch = replace(branch, goal=replace(goal, seconds=round(max(0, goal.seconds + record.time - state.time), 3)))
    state = apply(
        replace(state, time=record.time, session=state.session or record.session, branch=branch), record.event
    )
    return replace(state, agent=replace(state.agent, leaf=record.entries[-1])) if record.entries else state


def apply(state: State, event: Event) -> State:
    """Evolve by an event that happens at `state.time`."""
    if isinstance(event, f.ToolUse):
        return _apply_tool_use(state, event)
    after = _enter(state, event) if isinstance(event, f.BranchEntered) else _apply_on_branch(state, event)
    old, new = state.branch.goal, after.branch.goal
    if not old or (new and new.id == old.id):
        return after
    left = Goal(old.id, old.text, old.status, old.reason, old.iteration, old.tokens, old.cost, old.seconds)
    return replace(after, left_goals=state.left_goals | {old.id: left})


def _apply_tool_use(state: State, event: f.ToolUse) -> State:
    """These come by the hundred, so they meet only the folds that they concern."""
    has_goal = bool(state.branch.goal)
    return replace(
        state,
        branch=replace(state.branch, goal=evolve_goal(state, event)) if has_goal else state.branch,
        runaway=evolve_runaway(state.runaway, event) if has_goal else state.runaway,
        agent=evolve_tools(state, event),
        tools_used=state.tools_used or isinstance(event, f.ToolStarted),
        goal_owns_run=_goal_owns_run(state, event),
    )


def _apply_on_branch(state: State, event: Event) -> State:
    branch = replace(
        evolve_checks(state.branch, event),
        goal=evolve_goal(state, event),
        outage=evolve_outage(state, event),
        fallback=evolve_fallback(state, event),
    )
    agent, gauntlet = evolve_agent(state, event), evolve_gauntlet(state, event)
    runaway = evolve_runaway(state.runaway, event) if branch.goal else state.runaway
    session = replace(_evolve_session(state, event), goal_owns_run=_goal_owns_run(state, event))
    session = replace(session, baseline_run=evolve_baseline_run(state, event), head_start=_head_start(state, event))
    return replace(session, branch=branch, agent=agent, gauntlet=gauntlet, runaway=runaway)


def _enter(state: State, event: f.BranchEntered) -> State:
    """Only what belongs to the process is kept."""
    left_fallback = event.branch.fallback and event.branch.fallback.current != event.model
    return State(
        session=state.session,
        time=state.time,
        host=state.host,
        settings=state.settings,
        branch=replace(event.branch, fallback=None) if left_fallback else event.branch,
        left_goals=state.left_goals,
        agent=Agent(event.leaf, event.model, event.answered, price="known" if event.priced else "missing"),
        owner=event.owner,
        entered=True,
        gauntlet_runs=state.gauntlet_runs,
        loop_ran=state.loop_ran,
    )


def _evolve_session(state: State, event: Event) -> State:
    match event:
        case f.SessionOpened():
            return replace(state, host=event)
        case f.SettingsLoaded():
            return replace(state, settings=event.settings)
        case d.WatchdogToggled():
            return replace(state, settings=replace(state.settings, enabled=event.enabled))
        case f.PromptReceived(by_user=True):
            return replace(state, user_spoke=True)
        case d.GoalEnded():
            return replace(state, user_spoke=False)
        case d.GoalStarted() | d.GoalResumed() | d.WorkInterrupted():
            return replace(state, loop_ran=True)
        case d.GauntletStarted():
            return replace(state, gauntlet_runs=state.gauntlet_runs + 1)
        case d.WaitStarted():
            return replace(state, waiting_since=state.time)
        case d.WaitEnded():
            return replace(state, waiting_since=None)
        case d.BackgroundWaitExpired():
            return replace(state, expired_jobs=(*state.expired_jobs, *(job.group for job in event.jobs)))
        case d.FilesProtected() if not state.open_goal and not state.host.supervised:
            return replace(state, uncounted=(*state.uncounted, event.glob))
        case f.FilesCounted() | f.FilesPinned():
            return replace(state, uncounted=())
        case f.ManyFilesFound():
            return replace(state, has_many_files=True)
        case f.ChecksDiscovered():
            return replace(state, discovered=event.checks)
        case d.QuestionAsked():
            return replace(state, asking=True)
        case f.QuestionAnswered() | f.AgentSettled():
            return replace(state, asking=False)
        case f.BatchBudgetNoted():
            return replace(state, batch_budget=event)
        case f.CheckpointLookedUp():
            return replace(state, comparing=event.checkpoint)
        case f.FilesCompared():
            return replace(state, comparing=None)
        case f.RestoresLookedUp():
            return replace(state, restore_history=event)
        case (
            d.RestoreStarted() | f.RestorePreviewed() | d.RestoreConfirmed() | d.RestoreCancelled() | f.FilesRestored()
        ):
            return replace(state, restoring=evolve_restoring(state.restoring, event))
    return state


def _head_start(state: State, event: Event) -> bool:
    if isinstance(event, d.BaselineFinished | d.GoalStarted | d.GoalPaused | d.GoalEnded):
        return False
    return state.head_start or (isinstance(event, d.GoalBriefed) and event.head_start)


def _goal_owns_run(state: State, event: Event) -> bool:
    if isinstance(event, f.AgentSettled) or (isinstance(event, f.PromptReceived) and event.by_user):
        return False
    return state.goal_owns_run or (bool(state.live_goal) and not state.agent.is_idle)
