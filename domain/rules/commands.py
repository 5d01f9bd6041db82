"""What each command does, or why it is refused. Commands that only show something decide nothing."""

from functools import reduce
from zlib import crc32

from pi_dogged.domain.config.limits import MAX_CHECKS, MAX_GLOBS
from pi_dogged.domain.config.settings import DEFAULT_REVIEW
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.events.branch import Check, Message
from pi_dogged.domain.inputs.command_parser import GOAL_USAGE, answer_in, is_mistyped
from pi_dogged.domain.rules import budget, offer, permissions, restore, watchdog
from pi_dogged.domain.rules.cancel import abort, cancel_and_end, cancel_checks, cancel_pending
from pi_dogged.domain.state.evolve import apply
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import count, listing

GAVE_UP = "the model gave up on it"
_HARMLESS = ("watchdog", "goal status", "goal diff", "gauntlet log", "invalid")
_NO_CHECKS = "There are no checks. Add one first: /gauntlet add NAME COMMAND"


def react(state: State, fact: Fact) -> list[Decision]:
    decisions = _react(state, fact)
    if not _asks_for_work(fact):
        return decisions
    return [replace(each, of_goal=True) if isinstance(each, d.CommandRefused) else each for each in decisions]


def _asks_for_work(fact: Fact) -> bool:
    match fact:
        case f.CommandReceived(verb="goal start" | "goal resume") | f.CommandReceived(verb="invalid", name="goal"):
            return fact.by == "user"
    return False


def _react(state: State, fact: Fact) -> list[Decision]:
    match fact:
        case f.CommandReceived() if state.owner and not fact.verb.startswith(_HARMLESS) and fact.verb != "gauntlet":
            return _refuse(f"The loop is running in another Pi (pid {state.owner}). Pause or stop it there first.")
        case f.CommandReceived(by="model"):
            decisions = _carry_out(state, fact)
            changes_something = decisions and not isinstance(decisions[0], d.CommandRefused)
            if not changes_something or not (question := permissions.question_for(state, fact)):
                return decisions
            if state.host.can_ask:
                return [d.QuestionAsked(fact, question)]
            return _refuse(permissions.refusal(state, fact, asked=False))
        case f.CommandReceived() if offer.is_wanted(state, fact):
            return offer.ask(state, fact, _NO_CHECKS)
        case f.CommandReceived():
            return _carry_out(state, fact)
        case f.QuestionAnswered(command=command) if command.by == "model":
            if fact.approved:
                return _carry_out(state, command)
            return _refuse(permissions.refusal(state, command, asked=True))
        case f.QuestionAnswered(command=f.CommandReceived(verb="goal start") as command):
            if not fact.approved:
                return _refuse(_NO_CHECKS)
            added = offer.accepted(state)
            return [*added, *_carry_out(reduce(apply, added, state), command)]
    return []


def _refuse(reason: str) -> list[Decision]:
    return [d.CommandRefused(reason)]


def _carry_out(state: State, command: f.CommandReceived) -> list[Decision]:
    match command.verb.partition(" ")[0]:
        case "watchdog":
            return _watchdog(state, command)
        case "gauntlet":
            return _gauntlet(state, command)
        case "goal":
            return _goal(state, command)
        case "run":
            return _recover(state, command)
    return _refuse(command.text)


def _watchdog(state: State, command: f.CommandReceived) -> list[Decision]:
    match command.verb:
        case "watchdog on" | "watchdog off":
            return [d.WatchdogToggled(command.verb == "watchdog on")]
        case "watchdog now":
            return watchdog.retry(state, "skipped") if state.wait else _refuse("There is no wait to skip.")
    return []


def _gauntlet(state: State, command: f.CommandReceived) -> list[Decision]:
    branch, name, text = state.branch, command.name, command.text
    check = branch.check(name)
    match command.verb:
        case "gauntlet add" if check and check.command == text:
            return []
        case "gauntlet add" if not check and len(branch.checks) >= MAX_CHECKS:
            return _refuse(f"A goal can have at most {MAX_CHECKS} checks.")
        case "gauntlet add":
            return [d.CheckAdded(Check(name, text), command.by, replaced=bool(check))]
        case "gauntlet rm" | "gauntlet log" if not check:
            names = listing(tuple(check.name for check in branch.checks)) or "none"
            return _refuse(f'There is no check named "{name}". The checks are: {names}.')
        case "gauntlet rm":
            return [d.CheckRemoved(name, command.by)]
        case "gauntlet run" if not branch.checks:
            return _refuse(_NO_CHECKS)
        case "gauntlet run" if state.active_baseline:
            return _refuse("The checks are being run for the baseline.")
        case "gauntlet run" if not state.active_gauntlet:
            # The loop's verdict is fresh and about to be acted on.
            verdict_pending = state.live_goal and state.agent.has_ended and state.gauntlet
            return [] if verdict_pending else [d.GauntletStarted(judged=False)]
        case "gauntlet protect" if len(branch.protect) >= MAX_GLOBS:
            return _refuse(f"At most {MAX_GLOBS} globs can be protected.")
        case "gauntlet protect" if text not in branch.protect:
            return [d.FilesProtected(text)]
        case "gauntlet editable" if text not in branch.editable:
            return [d.FilesMadeEditable(text)]
        case "gauntlet unprotect" if text in branch.protect:
            return [d.FilesUnprotected(text)]
        case "gauntlet unprotect":
            return _refuse(f'"{text}" is not protected. Protected are: {listing(branch.protect) or "none"}.')
    return []


def _goal(state: State, command: f.CommandReceived) -> list[Decision]:
    live = state.live_goal
    match command.verb:
        case "goal start" if state.question and command.by == "user" and (answer := answer_in(command.text)):
            return _resume(state, replace(command, text=answer))
        case "goal start" if not state.branch.checks:
            return _refuse(_NO_CHECKS if command.by != "model" else "There are no checks. Use add_check first.")
        case "goal start" if command.by == "model" and live and live.text == command.text:
            return []
        case "goal start" if command.by == "user" and _would_lose_work(state) and is_mistyped(command.text):
            return _refuse(f"That looks like a mistyped command, so the goal stands. {GOAL_USAGE}")
        case "goal start":
            goal_id = f"{int(state.time * 1000):x}-{crc32(state.session.encode()):08x}"
            replaces, evidence = bool(state.open_goal), state.settings.evidence
            started = d.GoalStarted(goal_id, command.text, command.by, replaces, evidence, DEFAULT_REVIEW)
            return [*cancel_checks(state, "a new goal was set"), started]
        case "goal ask" if live:
            asked = d.GoalEnded("blocked", "the model asked a question", question=command.text)
            return [*cancel_checks(state, asked.reason), asked]
        case "goal ask":
            return _refuse("No loop is running. Ask the user in your reply.")
        case "goal stop" if state.open_goal and command.by == "model":
            return [
                *cancel_checks(state, "the loop was stopped"),
                d.GoalEnded("stopped", GAVE_UP + (command.text and f": {command.text}")),
            ]
        case "goal stop" if live:
            return cancel_and_end(state, d.GoalEnded("stopped", "by the user"))
        case "goal stop" if state.open_goal:
            return [*_cancel_outside_loop(state), d.GoalEnded("stopped", "by the user")]
        case "goal pause" if live:
            return cancel_and_end(state, d.GoalPaused(command.text or "by the user"))
        case "goal stop" | "goal pause":
            pending = _cancel_outside_loop(state) if command.by != "model" else []
            return pending or _refuse("No loop is running.")
        case "goal resume":
            return _resume(state, command)
        case "goal restore":
            return [restore.start(state, command.text)]
    return []


def _would_lose_work(state: State) -> bool:
    """A new goal pins the files afresh, and leaves the old one's checkpoints behind."""
    return bool(state.branch.goal and state.branch.goal.status != "passed")


def _cancel_outside_loop(state: State) -> list[Decision]:
    """With no loop running, a wait or a gauntlet run may still be pending."""
    return [*cancel_pending(state, "by the user"), *(abort(state) if state.wait else [])]


def _resume(state: State, command: f.CommandReceived) -> list[Decision]:
    goal = state.branch.goal
    if not goal:
        return _refuse("There is no goal to resume. Start one: /goal TEXT")
    if goal.status == "running":
        return _refuse("The loop is already running.")
    if goal.status == "passed":
        return _refuse("The goal has passed. Start another: /goal TEXT")
    if not state.branch.checks:
        return _refuse(_NO_CHECKS)
    if over := budget.overspent(goal, state.settings):
        return _refuse(f"Raise the limit first: {over}.")
    if goal.status == "exhausted" and goal.iteration >= state.settings.max_iterations:
        return _refuse(f"Raise maxIterations first: {count(goal.iteration, 'iteration')} used up.")
    if command.text:
        said = Message(f"{int(state.time * 1000):x}", command.text, verified=True, answers=goal.question)
        return [d.GoalResumed(), d.MessageQueued(said)]
    return [d.GoalResumed(), *(_wait_on(state) if command.by == "runner" else [])]


def _recover(state: State, command: f.CommandReceived) -> list[Decision]:
    if not state.live_goal:
        return _refuse("No loop is running.")
    if state.agent.is_idle:
        return [d.WorkInterrupted(command.text), *_wait_on(state)]
    return [*cancel_pending(state, command.text), d.AbortRequested(), d.WorkInterrupted(command.text)]


def _wait_on(state: State) -> list[Decision]:
    """A restart is no reason to come back before the provider said to."""
    outage = state.branch.outage
    if outage and not state.wait and outage.wait.until > state.time:
        return [d.WaitStarted(outage.wait)]
    return []
