"""What Pi is told once it is no longer held on a fact: how to go on, or the result of the model's tool."""

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Fact
from pi_dogged.domain.outputs.effects import command_reply, news_of
from pi_dogged.domain.outputs.reviewing import ReviewRequest
from pi_dogged.domain.outputs.transition import Transition
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text import for_model


class Said(Struct, frozen=True):
    id: str
    text: str


class Reply(Struct, frozen=True, omit_defaults=True):
    # To the model's tool.
    text: str | None = None
    refused: bool = False
    # To a stop.
    proceed: bool = False
    omit: tuple[str, ...] = ()  # Entries to drop from the model's context.
    summary: str | None = None  # Replaces the model's whole context.
    report: str | None = None
    messages: tuple[Said, ...] = ()
    # To a tool call: the reply that makes it is to end with these words instead, and call nothing.
    withhold: str | None = None
    # To the start of a review, or to the reviewer's looks at the files.
    review: ReviewRequest | None = None
    # To a compaction.
    reminder: str | None = None
    # To a failed turn: Pi is to take it for a context overflow, whether or not it knows the wording.
    overflow: bool = False


def reply(fact: Fact, transition: Transition) -> Reply:
    """`transition` is the one that ended the hold on `fact`: its own, if there was none."""
    if isinstance(fact, f.AgentStopped):
        return _to_stop(fact, transition)
    state = transition.state
    if isinstance(fact, f.AgentCompacted) and state.live_goal and transition.decided(d.GoalRestated):
        return Reply(reminder=for_model.reminder(state, state.live_goal))
    if isinstance(fact, f.ToolStarted) and transition.decided(d.RepeatsInterrupted):
        return Reply(withhold=for_model.WITHHELD)
    if isinstance(fact, f.TurnEnded) and (failure := state.agent.failure):
        return Reply(overflow=failure.kind == "context_overflow" and state.settings.enabled)
    if isinstance(fact, f.CommandReceived) and fact.by == "model":
        return _to_tool(fact, transition)
    return Reply()


def due_messages(state: State) -> list[Said]:
    goal = state.live_goal
    return [Said(message.id, for_model.message(message)) for message in goal.undelivered] if goal else []


def _to_stop(stop: f.AgentStopped, transition: Transition) -> Reply:
    state = transition.state
    for decision in transition.decisions:
        match decision:
            # With the failed reply out of the context Pi can continue, into the hold at `agent.started`.
            # The "." follows when the wait is over, so a wait that is cut short leaves none behind.
            case d.WaitStarted():
                return Reply(proceed=True, omit=(*stop.dots, *stop.errors))
            case d.MessagesSent():
                return Reply(proceed=True, messages=tuple(due_messages(state)))
            case d.ContinuationSent(kind="report") if goal := state.live_goal:
                summary = for_model.fresh_start(state, goal) if decision.fresh_context else None
                return Reply(proceed=True, summary=summary, report=for_model.report(state, goal, decision.reason))
    return Reply()


def _to_tool(command: f.CommandReceived, transition: Transition) -> Reply:
    state = transition.state
    for decision in transition.decisions:
        if isinstance(decision, d.CommandRefused):
            return Reply(decision.reason, refused=True)
    if command.verb == "gauntlet run":
        finished = transition.decided(d.GauntletFinished)
        return Reply(for_model.run_results(state)) if finished else Reply("The run was cancelled.", refused=True)
    if command.verb == "goal ask":
        return Reply(for_model.ASKED)
    if command.verb == "goal start" and (goal := state.live_goal):
        return Reply(for_model.started(state, goal))
    return Reply("\n".join(notice.text for notice in news_of(transition)) or command_reply(command, state))
