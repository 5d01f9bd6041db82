"""Checks run only when the model stops. These rules end a turn in which it never would."""

from collections.abc import Iterator

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.rules.cancel import abort, cancel_and_end
from pi_dogged.domain.state.agent import OWN_TOOL, TurnRunning
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.units import duration, tools_named

WATCH_FROM = 3  # Early enough for the extension to have learned that it must wait for us.
NOTICE_AT = 10
INTERRUPT_AT = 15
OVERDUE_S = 3600
MOST_TIMEOUTS = 10


def is_repeating(state: State) -> bool:
    return bool(state.live_goal) and state.runaway.most_repeats >= WATCH_FROM


def react(state: State, fact: Fact) -> list[Decision]:
    if not is_repeating(state):
        return []
    repeats = state.runaway.repeats
    match fact:
        case f.ToolFinished() if [key for key, times in repeats.items() if times >= NOTICE_AT] == [fact.digest]:
            return [d.RepeatsNoticed(fact.tool, NOTICE_AT)] if repeats[fact.digest] == NOTICE_AT else []
        case f.ToolStarted(digest=call) if call:
            times = max((times for key, times in repeats.items() if key.startswith(call)), default=0)
            return [d.RepeatsInterrupted(fact.tool, times)] if times >= INTERRUPT_AT else []
    return []


def _timed_turn(state: State) -> TurnRunning | None:
    """Our own tool is not timed, since its checks are."""
    turn = state.agent.turn
    is_timed = state.live_goal and not (state.agent.aborting or state.agent.brief_due or state.head_start)
    return turn if is_timed and isinstance(turn, TurnRunning) and turn.tools and OWN_TOOL not in turn.tools else None


def deadlines(state: State) -> Iterator[float]:
    if not (turn := _timed_turn(state)):
        return
    if limit := state.settings.tool_timeout_ms:
        yield turn.tools_since + limit / 1000
    elif not turn.overdue:
        yield turn.tools_since + OVERDUE_S


def limit_tools(state: State) -> list[Decision]:
    turn = _timed_turn(state)
    if not turn or not any(deadline <= state.time for deadline in deadlines(state)):
        return []
    if not (limit := state.settings.tool_timeout_ms):
        return [d.ToolOverdue(turn.tools, OVERDUE_S)]
    timed_out = d.ToolTimedOut(turn.tools, limit / 1000)
    cause = f"{tools_named(turn.tools)} ran for over {duration(limit / 1000)}, the limit for one call (toolTimeoutMs)"
    if state.runaway.timeouts + 1 >= MOST_TIMEOUTS:
        reason = f"{cause}, {MOST_TIMEOUTS} times without reaching the checks"
        return [timed_out, *cancel_and_end(state, d.GoalEnded("stuck", reason))]
    advice = "Start a server, or anything else that runs long, in the background"
    return [timed_out, *abort(state), d.WorkInterrupted(f"{cause}. {advice}")]
