"""How events move Pi through its phases, turns and briefs."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.events.branch import Fallback, Outage
from pi_dogged.domain.state.agent import (
    Agent,
    Brief,
    BriefDue,
    BriefSent,
    Continuing,
    Ended,
    Idle,
    Phase,
    Price,
    Stopped,
    Turn,
    TurnFailed,
    TurnOver,
    TurnRunning,
    Working,
)
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace


def evolve_agent(state: State, event: Event) -> Agent:
    agent = state.agent
    return Agent(
        agent.leaf,
        _model(agent, event),
        agent.answered or (isinstance(event, f.TurnEnded) and event.completed),
        _phase(agent, event),
        _turn(state, event),
        _brief(agent, event),
        _price(agent.price, event),
        event.thinking if isinstance(event, f.RecoveryPoint) else agent.thinking,
        isinstance(event, f.CompactionFailed) or (agent.compaction_failed and not isinstance(event, f.TurnStarted)),
        _has_dialog(agent, event),
        agent.tools_used,
    )


def evolve_tools(state: State, event: f.ToolUse) -> Agent:
    agent, turn, starts = state.agent, state.agent.turn, isinstance(event, f.ToolStarted)
    if isinstance(turn, TurnRunning) and starts:
        turn = replace(turn, tools=(*turn.tools, event.tool), tools_since=state.time)
    elif isinstance(turn, TurnRunning) and event.tool in turn.tools:
        index = turn.tools.index(event.tool)
        turn = replace(turn, tools=turn.tools[:index] + turn.tools[index + 1 :], tools_since=state.time, overdue=False)
    return replace(agent, answered=agent.answered or starts, turn=turn, tools_used=agent.tools_used or starts)


def _has_dialog(agent: Agent, event: Event) -> bool:
    is_closed = isinstance(event, f.QuestionAnswered | f.AgentSettled)
    return isinstance(event, d.QuestionAsked) or (agent.has_dialog and not is_closed)


def _model(agent: Agent, event: Event) -> str:
    match event:
        case f.TurnStarted():
            return event.model or agent.model
        case f.ModelChanged() | d.ModelSwitched():
            return event.model
        case f.ModelRefused():
            return event.kept
    return agent.model


def _phase(agent: Agent, event: Event) -> Phase:
    phase = agent.phase
    match event:
        case f.AgentStarted():
            return Working(agent.queued, agent.aborting)
        case f.AgentEnded():
            return Ended(event.queued, agent.aborting)
        case f.AgentStopped():
            return Stopped(event.queued, agent.aborting)
        case f.AgentSettled():
            return Idle(agent.error_hidden)
        case _ if isinstance(phase, Idle):
            return phase
        case d.ContinuationSent(kind="report") | d.MessagesSent():
            return Continuing(agent.queued, agent.aborting)
        case d.WaitStarted() if isinstance(phase, Stopped):
            return Continuing(agent.queued, agent.aborting, error_hidden=True)
        case f.PromptReceived():
            return replace(phase, queued=True)
        case f.TurnStarted():
            return replace(phase, queued=False)
        case f.AgentAborted() | d.AbortRequested() | f.TurnEnded(aborted=True):
            return replace(phase, aborting=True)
    return phase


def _turn(state: State, event: Event) -> Turn | None:
    turn = state.agent.turn
    match event:
        case f.MachineResumed() if isinstance(turn, TurnRunning):
            return replace(turn, tools_since=round(turn.tools_since + event.seconds, 3))
        case d.BaselineFinished() if isinstance(turn, TurnRunning) and state.head_start:
            return replace(turn, tools_since=state.time)
        case d.ToolOverdue() if isinstance(turn, TurnRunning):
            return replace(turn, overdue=True)
        case f.TurnStarted():
            return TurnRunning(
                event.model or state.agent.model, state.time, for_goal=bool(state.live_goal) or state.floor == "goal"
            )
        case f.TurnEnded():
            model, started = (turn.model, turn.started) if isinstance(turn, TurnRunning) else ("", 0)
            return TurnOver(
                model, started, final=event.completed and not event.tool_calls, cut_off=event.stop_reason == "length"
            )
        case d.ErrorClassified(of_review=False):
            return TurnFailed(event, state.time)
        case f.AgentStarted() | f.AgentSettled():
            return None
    return turn


def _brief(agent: Agent, event: Event) -> Brief | None:
    match event:
        case d.GoalStarted(by="model"):  # Its tool's result is the brief.
            return BriefSent() if agent.brief_unread else None
        case d.GoalStarted() | d.GoalResumed():
            return BriefDue(None, agent.brief_unread)
        case d.WorkInterrupted():
            return BriefDue(event.what, agent.brief_unread)
        case d.GoalBriefed():
            return BriefSent()
        case f.TurnStarted():
            return replace(agent.brief, earlier_unread=False) if isinstance(agent.brief, BriefDue) else None
        case d.GoalPaused() | d.GoalEnded():
            return None
    return agent.brief


def _price(price: Price, event: Event) -> Price:
    match event:
        case f.ModelChanged():
            return "known" if event.priced else "missing"
        case f.TurnEnded(cost=0) if event.router and event.tokens and price == "known":
            return "missing"  # Only a reply tells which model a router picks.
        case d.PriceMissing():
            return "warned"
        case d.GoalStarted() | d.GoalResumed() if price == "warned":
            return "missing"
    return price


def evolve_outage(state: State, event: Event) -> Outage | None:
    if not (outage := state.branch.outage):
        return Outage(state.time, event.wait) if isinstance(event, d.WaitStarted) else None
    match event:
        case d.WaitStarted():
            return replace(outage, wait=event.wait, failures=outage.failures + 1)
        case d.ModelSwitched():
            return replace(outage, failures=0)
        case d.OutageEnded() | d.RetryDeclined():
            return None
        case f.AgentStarted() if state.agent.is_idle and not state.wait:  # New work, and no retry of the old.
            return None
    return outage


def evolve_fallback(state: State, event: Event) -> Fallback | None:
    fallback = state.branch.fallback
    if isinstance(event, d.ModelRested):
        if not fallback or (fallback.current == fallback.home == event.model):  # It is about to leave home.
            resting = fallback.resting if fallback else {}
            fallback = Fallback(state.agent.model, state.agent.model, resting, state.agent.thinking)
        return replace(fallback, resting=fallback.resting | {event.model: event.until})
    if not fallback:
        return None
    match event:
        case d.ModelSwitched(model=model) | f.ModelRefused(kept=model):
            return replace(fallback, current=model)
        case f.ModelChanged(by_user=True):
            return None
        case f.AgentCompacted():
            resting = {m: until for m, until in fallback.resting.items() if until is not None}
            return replace(fallback, resting=resting)
    return fallback
