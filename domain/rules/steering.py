"""Steering a loop from outside Pi.

The model's shell can do this too. So it can only say something, skip a wait or end the loop, and what it says never
counts as the user's word.
"""

from pi_dogged.domain.config.limits import MAX_WAITING_MESSAGES, message_problem
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.events.branch import Goal, Message
from pi_dogged.domain.rules import watchdog
from pi_dogged.domain.rules.cancel import cancel_and_end, cancel_gauntlet
from pi_dogged.domain.state.agent import Stopped
from pi_dogged.domain.state.model import State


def react(state: State, fact: Fact) -> list[Decision]:
    if not isinstance(fact, f.SteeringReceived):
        return []
    if not (goal := state.live_goal):
        return [d.CommandRefused("No loop is running.")]
    match fact.action:
        case "pause":
            return cancel_and_end(state, d.GoalPaused(f"from {fact.origin}"))
        case "stop":
            return cancel_and_end(state, d.GoalEnded("stopped", f"from {fact.origin}"))
        case "skip":
            return watchdog.retry(state, "skipped") if state.wait else [d.CommandRefused("There is no wait to skip.")]
        case "say":
            return _say(state, goal, Message(fact.id, fact.text))


def _say(state: State, goal: Goal, message: Message) -> list[Decision]:
    if any(known.id == message.id for known in goal.messages):  # The feeder before us died with it in hand.
        return []
    if problem := message_problem(message.text):
        return [d.CommandRefused(f"Refused: {problem}.")]
    if len(goal.undelivered) >= MAX_WAITING_MESSAGES:
        return [d.CommandRefused(f"{MAX_WAITING_MESSAGES} messages are already waiting for the model's next request.")]
    is_judging = state.gauntlet and state.gauntlet.judged
    return [
        d.MessageQueued(message),
        *(cancel_gauntlet(state, "a message came first") if is_judging else []),
        *([d.WaitEnded("message")] if state.wait else []),
    ]


def continue_run(state: State) -> list[Decision]:
    """A message goes with the next request. If none would follow, it calls for one."""
    goal, agent = state.live_goal, state.agent
    would_settle = isinstance(agent.phase, Stopped) and not (agent.queued or agent.brief or agent.failure)
    return [d.MessagesSent()] if goal and goal.undelivered and would_settle and not agent.aborting else []
