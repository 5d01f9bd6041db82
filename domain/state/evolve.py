"""The fold. Live state, `replay` and the loading of a branch all come from `evolve`.

Each part of the state has a fold of its own, which reads the state from before the event. No rule is
consulted, so a journal folds to the same state whatever a later release would have decided.
"""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Record
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.state.agent import Agent
from pi_dogged.domain.state.evolve_agent import evolve_agent, evolve_fallback, evolve_outage, evolve_tools
from pi_dogged.domain.state.evolve_checks import evolve_checks, evolve_gauntlet
from pi_dogged.domain.state.evolve_evidence import evolve_baseline_run
from pi_dogged.domain.state.evolve_goal import evolve_goal
from pi_dogged.domain.state.model import Floor, Stage, Start, State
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
        gauntlet=evolve_gauntlet(state, event),
        floor=_floor(state, event),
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
    session = replace(_evolve_session(state, event), floor=_floor(state, event), stage=_stage(state, event))
    session = replace(session, baseline_run=evolve_baseline_run(state, event), start=_start(state.start, event))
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
        stage=state.stage if state.entered else "entered",
        gauntlet_runs=state.gauntlet_runs,
    )


def _evolve_session(state: State, event: Event) -> State:
    match event:
        case f.SessionOpened():
            return replace(state, host=event)
        case f.SettingsLoaded():
            return replace(state, settings=event.settings)
        case d.WatchdogToggled():
            return replace(state, settings=replace(state.settings, enabled=event.enabled))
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
        case f.ChecksDiscovered():
            return replace(state, discovered=event.checks)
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


def _stage(state: State, event: Event) -> Stage:
    match event:
        case d.GoalStarted() | d.GoalResumed() | d.WorkInterrupted():
            return "looped"
        case d.CommandRefused(of_goal=True) if not state.loop_ran or state.status == "passed":
            return "refused"  # A loop that did not pass has more to say.
    return state.stage


def _start(start: Start, event: Event) -> Start:
    match event:
        case f.ManyFilesFound():
            return "many_files"
        case d.GoalBriefed(head_start=True):
            return "head_start"
        case d.BaselineFinished() | d.GoalStarted() | d.GoalPaused() | d.GoalEnded() if start == "head_start":
            return "many_files"
    return start


def _floor(state: State, event: Event) -> Floor:
    match event:
        case f.PromptReceived(by_user=True):
            return "user"
        case f.AgentSettled():
            return "nobody" if state.floor == "goal" else state.floor
        case _ if state.live_goal and not state.agent.is_idle:
            return "goal"
        case d.GoalEnded() if state.floor == "user":
            return "nobody"
    return state.floor
