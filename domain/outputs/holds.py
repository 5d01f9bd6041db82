"""When Pi has to wait for us. That is how checks and waits keep it from going on."""

from collections.abc import Callable
from typing import NamedTuple

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Fact
from pi_dogged.domain.outputs.jobs import Pin, is_taking_over, jobs, leaving, user_has_files
from pi_dogged.domain.rules.runaway import is_repeating
from pi_dogged.domain.state.model import State


class _Hold(NamedTuple):
    asks: Callable[[State], object]  # Whether Pi waits for a reply at all, by the state before the fact.
    lasts: Callable[[State], object]  # Whether that reply is still kept back.


def _is_pinning(state: State) -> bool:
    return bool(state.due_recording) or any(isinstance(job, Pin) for job in jobs(state))


def _awaits_baseline(state: State) -> bool:
    """Or the files that it wrote are still being pinned."""
    pinning = state.baseline_run and state.live_goal and _is_pinning(state)
    return bool(state.awaits_baseline or pinning) and not state.agent.aborting


def _awaits_start(state: State) -> object:
    return state.wait or (_awaits_baseline(state) and not state.head_start)


def _awaits_checks(state: State) -> bool:
    judging = state.active_gauntlet and state.active_gauntlet.judged
    return bool(judging) or _awaits_baseline(state) or (_is_pinning(state) and not state.agent.aborting)


def _is_leaving(state: State) -> bool:
    """The files are being recorded as the loop leaves them. `pi -p` would exit before their entry is journaled."""
    return leaving(state) in jobs(state)


def _has_budget(state: State) -> object:
    return state.live_goal and (state.settings.max_tokens or state.settings.max_cost_usd or state.batch_budget.max_cost)


def watches_tools(state: State) -> bool:
    return is_repeating(state) or state.head_start or user_has_files(state)


_LIFECYCLE: dict[type[Fact], _Hold] = {
    f.AgentStarted: _Hold(_awaits_start, _awaits_start),
    f.ToolStarted: _Hold(watches_tools, lambda state: state.head_start or is_taking_over(state)),
    f.ToolFinished: _Hold(is_repeating, lambda _: False),
    f.TurnEnded: _Hold(lambda state: _has_budget(state) or state.awaits_baseline, _awaits_baseline),
    f.AgentCompacted: _Hold(lambda state: state.live_goal, lambda _: False),
    f.AgentEnded: _Hold(lambda state: state.live_goal, _awaits_checks),
    f.AgentStopped: _Hold(
        lambda state: state.live_goal or leaving(state), lambda state: _awaits_checks(state) or _is_leaving(state)
    ),
}


def held_facts(state: State) -> list[str]:
    """The tags of the lifecycle facts on which Pi waits for a reply."""
    return [fact.tag() for fact, hold in _LIFECYCLE.items() if hold.asks(state)]


def holds(fact: Fact, state: State) -> bool:
    """Whether Pi has to go on waiting for the reply to `fact`."""
    match fact:
        case f.CommandReceived(by="model") if state.agent.has_dialog:
            return True
        case f.CommandReceived(by="model", verb="goal start") if _awaits_baseline(state):
            return True
        case f.CommandReceived(verb="gauntlet run"):
            return bool(state.active_gauntlet)
        case f.CommandReceived(verb="goal restore"):
            return bool(state.restoring)
        case f.CommandReceived(verb="goal start" | "goal resume" | "gauntlet protect"):
            return not state.head_start and (_is_pinning(state) or bool(state.uncounted))
    hold = _LIFECYCLE.get(type(fact))
    return bool(hold and hold.lasts(state))
