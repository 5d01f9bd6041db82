"""What is done about a transition of events, once the journal has it."""

from itertools import groupby
from typing import Literal

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.outputs.transition import Transition
from pi_dogged.domain.rules.permissions import ANSWER_TIMEOUT_MS
from pi_dogged.domain.sanitize.shown import shown
from pi_dogged.domain.state.agent import OWN_TOOL
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text import for_model
from pi_dogged.domain.text.notices import Level, Notice, notices
from pi_dogged.domain.text.status import check_log, gauntlet_status, goal_status, watchdog_status


class Effect(Struct, frozen=True, tag_field="do"):
    """Carried out by the extension."""


class Notify(Effect, frozen=True, tag="notify"):
    text: str
    level: Level


class Send(Effect, frozen=True, tag="send"):
    kind: Literal["brief", "retry", "hint"]
    text: str
    # Only after a user's message does Pi write a new session's file, or try a failed compaction again.
    as_user: bool = False


class Abort(Effect, frozen=True, tag="abort"):
    pass


class SetModel(Effect, frozen=True, tag="set_model"):
    model: str
    thinking: str


class Ask(Effect, frozen=True, tag="ask"):
    question: str
    command: f.CommandReceived
    timeout_ms: int = ANSWER_TIMEOUT_MS


AnyEffect = Notify | Send | Abort | SetModel | Ask


def effects(transition: Transition) -> list[AnyEffect]:
    actions = (_action(decision, transition.state) for decision in transition.decisions)
    # The TUI already shows a refusal of the model's, as its tool's result.
    of_the_model = isinstance(transition.fact, f.QuestionAnswered) or getattr(transition.fact, "by", None) == "model"
    shown_twice = of_the_model and transition.decided(d.CommandRefused) and transition.state.host.mode == "tui"
    news = [] if shown_twice else news_of(transition)
    return [*(Notify(shown(notice.text), notice.level) for notice in news), *filter(None, actions)]


def news_of(transition: Transition) -> list[Notice]:
    found = [notice for event in transition.events for notice in notices(event, transition.state)]
    fact = transition.fact
    if isinstance(fact, f.CommandReceived) and fact.by == "user" and not found and fact.verb != "goal diff":
        found = [Notice(command_reply(fact, transition.state))]
    return found


def merged(all_effects: list[AnyEffect]) -> list[AnyEffect]:
    """Pi's TUI shows only the last of several plain notices in a row, so they are joined."""
    joined: list[AnyEffect] = []
    for is_news, run in groupby(all_effects, lambda effect: isinstance(effect, Notify) and effect.level == "info"):
        group = list(run)
        texts = [effect.text for effect in group if isinstance(effect, Notify)]
        joined += [Notify("\n".join(texts), "info")] if is_news else group
    return joined


def command_reply(command: f.CommandReceived, state: State) -> str:
    """The reply to a command that has no news of its own."""
    match command.verb:
        case "watchdog":
            return watchdog_status(state)
        case "gauntlet log":
            return check_log(state, command.name)
        case "gauntlet run" if state.active_gauntlet:
            return "Running the checks…"
        case "goal restore":
            return "Looking at the files…"
        case "goal stop" | "goal pause":
            return "No loop is running. What was pending is cancelled."
        case "goal status" | "goal start":
            return goal_status(state)
    return gauntlet_status(state)


def _action(decision: Decision, state: State) -> AnyEffect | None:
    match decision:
        case d.GoalBriefed() if goal := state.live_goal:
            opens_session = not state.agent.answered and state.agent.is_idle
            return Send("brief", for_model.brief(state, goal, decision.interruption), opens_session)
        case d.ContinuationSent(kind="retry"):
            return Send("retry", ".", state.agent.compaction_failed)
        case d.BaselineFinished() if OWN_TOOL not in state.agent.tools and (found := for_model.baseline(state)):
            return Send("hint", found)  # If the model started the goal, its tool's result says this.
        case d.RepeatsNoticed():
            return Send("hint", for_model.repeats_hint(decision.tool, decision.times))
        case d.AbortRequested():
            return Abort()
        case d.ModelSwitched():
            return SetModel(decision.model, state.branch.fallback.thinking if state.branch.fallback else "")
        case d.QuestionAsked():
            return Ask(shown(decision.question), decision.command)
    return None
