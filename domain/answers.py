"""Pi waits for an answer to some facts. That is how checks and waits hold it, and how it is sent on."""

from msgspec import Struct

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.effects import Batch, shown, told
from pi_dogged.domain.events import Fact
from pi_dogged.domain.jobs import Pin, jobs
from pi_dogged.domain.state import State
from pi_dogged.domain.texts import for_model


class Answer(Struct, frozen=True, omit_defaults=True):
    # To the model's tool.
    text: str | None = None
    refused: bool = False
    # To a stop.
    proceed: bool = False
    omit: tuple[str, ...] = ()  # Entries to drop from the model's context.
    summary: str | None = None  # Replaces the model's whole context.
    report: str | None = None


def holds(fact: Fact, state: State) -> bool:
    """Whether Pi has to go on waiting for the answer to `fact`."""
    run, pinning = state.run, any(isinstance(job, Pin) for job in jobs(state))
    judging = bool(state.active_round and state.active_round.judged)
    match fact:
        case f.AgentStarted():
            return bool(state.wait)
        case f.AgentEnded() | f.AgentStopped():
            return judging or (pinning and not run.aborting)
        case f.CommandReceived(by="model") if run.asking:
            return True
        case f.CommandReceived(verb="gauntlet run"):
            return bool(state.active_round)
        case f.CommandReceived(verb="goal restore"):
            return bool(run.restoring)
        case f.CommandReceived(verb="goal start" | "goal resume" | "gauntlet protect"):
            return pinning
    return False


def answer(fact: Fact, batch: Batch) -> Answer:
    """`batch` is the one that ended the hold on `fact`: its own, if there was none."""
    if isinstance(fact, f.AgentStopped):
        return _to_stop(fact, batch)
    if isinstance(fact, f.CommandReceived) and fact.by == "model":
        return _to_tool(fact, batch)
    return Answer()


def _to_stop(stop: f.AgentStopped, batch: Batch) -> Answer:
    state = batch.state
    for decision in batch.decisions:
        match decision:
            # With the failed reply out of the context Pi can continue, into the hold at `agent.started`.
            # The "." follows when the wait is over, so a wait that is cut short leaves none behind.
            case d.WaitStarted():
                return Answer(proceed=True, omit=(*stop.dots, *stop.errors))
            case d.ContinuationSent(kind="report") if goal := state.live_goal:
                summary = for_model.fresh_start(state, goal) if decision.fresh_context else None
                return Answer(proceed=True, summary=summary, report=for_model.report(state, goal, decision.reason))
    return Answer()


def _to_tool(command: f.CommandReceived, batch: Batch) -> Answer:
    state = batch.state
    for decision in batch.decisions:
        if isinstance(decision, d.CommandRefused):
            return Answer(decision.reason, refused=True)
    if command.verb == "gauntlet run":
        finished = batch.decided(d.GauntletFinished)
        return Answer(for_model.run_results(state)) if finished else Answer("The run was cancelled.", refused=True)
    if command.verb == "goal start" and (goal := state.live_goal):
        return Answer(for_model.started(state, goal))
    return Answer("\n".join(notice.text for notice in told(batch)) or shown(command, state))
