"""What is done about a batch of events, once the journal has it."""

from itertools import groupby
from typing import Literal

from msgspec import Struct

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Decision, Event, Fact
from pi_dogged.domain.output.plain import plain
from pi_dogged.domain.rules.guard import ANSWER_TIMEOUT_MS
from pi_dogged.domain.state import State
from pi_dogged.domain.texts import for_model
from pi_dogged.domain.texts.notices import Level, Notice, notices
from pi_dogged.domain.texts.status import check_log, gauntlet_status, goal_status, watchdog_status


class Batch(Struct, frozen=True):
    """A fact, what was decided on it, and the state after both."""

    fact: Fact
    decisions: tuple[Decision, ...]
    state: State

    @property
    def events(self) -> tuple[Event, ...]:
        return (self.fact, *self.decisions)

    def decided(self, kind: type[Decision]) -> bool:
        return any(isinstance(decision, kind) for decision in self.decisions)


class Effect(Struct, frozen=True, tag_field="do"):
    """Carried out by the extension."""


class Notify(Effect, frozen=True, tag="notify"):
    text: str
    level: Level


class Send(Effect, frozen=True, tag="send"):
    kind: Literal["brief", "retry"]
    text: str
    # Only after a user's message does Pi write a new session's file, or try a failed compaction again.
    as_user: bool = False


class Abort(Effect, frozen=True, tag="abort"):
    pass


class SetModel(Effect, frozen=True, tag="set_model"):
    model: str


class Ask(Effect, frozen=True, tag="ask"):
    question: str
    command: f.CommandReceived
    timeout_ms: int = ANSWER_TIMEOUT_MS


def effects(batch: Batch) -> list[Effect]:
    actions = (_action(decision, batch.state) for decision in batch.decisions)
    # The TUI already shows a refusal of the model's, as its tool's result.
    of_the_model = isinstance(batch.fact, f.QuestionAnswered) or getattr(batch.fact, "by", None) == "model"
    shown_twice = of_the_model and batch.decided(d.CommandRefused) and batch.state.host.mode == "tui"
    news = [] if shown_twice else told(batch)
    return [*(Notify(plain(notice.text), notice.level) for notice in news), *filter(None, actions)]


def told(batch: Batch) -> list[Notice]:
    found = [notice for event in batch.events for notice in notices(event, batch.state)]
    if isinstance(batch.fact, f.CommandReceived) and batch.fact.by == "user" and not found:
        found = [Notice(shown(batch.fact, batch.state))]
    return found


def merged(all_effects: list[Effect]) -> list[Effect]:
    """Pi's TUI shows only the last of several plain notices in a row, so they are joined."""
    joined: list[Effect] = []
    for is_news, run in groupby(all_effects, lambda effect: isinstance(effect, Notify) and effect.level == "info"):
        group = list(run)
        texts = [effect.text for effect in group if isinstance(effect, Notify)]
        joined += [Notify("\n".join(texts), "info")] if is_news else group
    return joined


def shown(command: f.CommandReceived, state: State) -> str:
    """The reply to a command that has no news of its own."""
    match command.verb:
        case "watchdog":
            return watchdog_status(state)
        case "gauntlet log":
            return check_log(state, command.name)
        case "gauntlet run" if state.active_round:
            return "Running the checks…"
        case "goal restore":
            return "Restoring…"
        case "goal stop" | "goal pause":
            return "No loop is running. What was pending is cancelled."
        case "goal status" | "goal start":
            return goal_status(state)
    return gauntlet_status(state)


def _action(decision: Decision, state: State) -> Effect | None:
    match decision:
        case d.GoalBriefed() if goal := state.live_goal:
            opens_session = not state.run.answered and state.run.phase == "idle"
            return Send("brief", for_model.brief(state, goal, decision.interruption), opens_session)
        case d.ContinuationSent(kind="retry"):
            return Send("retry", for_model.continuation(state), state.run.compaction_failed)
        case d.AbortRequested():
            return Abort()
        case d.ModelSwitched():
            return SetModel(decision.model)
        case d.QuestionAsked():
            return Ask(plain(decision.question), decision.command)
    return None
