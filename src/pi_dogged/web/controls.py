"""What the page's buttons do, by the commands' own code. Each returns the acknowledgement and the mark that it holds
for, or raises why there is none."""

import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from pi_dogged.domain.config.limits import message_problem
from pi_dogged.domain.events.facts import CommandReceived
from pi_dogged.infra.batches.log import JournalStreams
from pi_dogged.infra.batches.relay import halt
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.liveness import has_open_stream
from pi_dogged.infra.journal.lookups import latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import record_offline
from pi_dogged.infra.steering.resuming import resume, run_to_end
from pi_dogged.infra.steering.sending import SteeringRefusedError, steer
from pi_dogged.projections.batch_outcome import unpublished
from pi_dogged.projections.offers import Action, Offer
from pi_dogged.web.batch_page import batch_offer, find_batch
from pi_dogged.web.goal_page import find_row, goal_offer
from pi_dogged.web.inbox import read_inbox, save_dismissed
from pi_dogged.web.page import BadAddressError
from pi_dogged.web.source import Source

_ORIGIN = "the live page"
_CLOSING_S = 5
_ASK_AGAIN = 428
_NOT_NOW = "That cannot be done as things stand now."


class Press(Struct, frozen=True):
    action: Action
    text: str = ""
    limits: dict[str, str] = {}
    confirmed: int = 0  # How many times in a row the button was pressed again when asked.


def control_goal(source: Source, session: str, press: Press) -> tuple[str, str]:
    with source.opened() as index:
        said = _on_goal(source, index, session, press)
        index.catch_up()
        return said, goal_offer(source, index, find_row(index, session)).mark


def _on_goal(source: Source, index: Index, session: str, press: Press) -> str:
    row, journal, action = find_row(index, session), index.journal, press.action
    offer, state = goal_offer(source, index, row), index.state(row)
    if "reply" in offer.actions:
        _await_closing(journal, session)
    if action == "stop" and {"reply", "stop"} <= {*offer.actions} and (found := latest(journal, session)):
        record_offline(journal, *found, CommandReceived("goal stop"))
        return "The goal is stopped."
    if action == "say" or action == "skip" or action == "pause" or action == "stop":
        return steer(source.home, journal, session, action, _ORIGIN, press.text * (action == "say"))
    if action not in offer.actions:
        raise SteeringRefusedError(_NOT_NOW)
    folder = _folder(row.project)
    if action == "pr":
        return run_to_end(["pr", session], source.environment, folder)
    if action == "drop":
        return _drop(source, session, folder, press.confirmed)
    text = press.text.strip().replace("\0", "")
    if (text or action == "reply") and (problem := message_problem(text)):
        raise SteeringRefusedError(f"Refused: {problem}.")
    limits = _limits(offer, press)
    if action == "reply" or (state.host.batch and (text or not state.open_goal)):  # Its batch has to hear the result.
        # The space keeps a text that starts with a dash from being read as a flag.
        resume(journal, session, ["reply", session, f" {text or 'Go on'}", *limits], source.environment, folder)
    else:
        say = [f"--say={text}"] if text else []
        resume(journal, session, ["run", f"--resume={session}", *say, *limits], source.environment, folder)
    return "The goal is resumed, with your message." if text else "The goal is resumed."


def _await_closing(journal: Journal, session: str) -> None:
    """A loop shows as over a moment before its Pi has gone."""
    deadline = time.monotonic() + _CLOSING_S
    while has_open_stream(journal, session) and time.monotonic() < deadline:
        time.sleep(0.05)


def _drop(source: Source, session: str, folder: str, confirmed: int) -> str:
    if not confirmed:
        raise BadAddressError(
            _ASK_AGAIN, "This discards its branch, its folder and its merge. Press Drop again to do so."
        )
    try:
        return run_to_end(["drop", session, *["--yes"] * (confirmed > 1)], source.environment, folder)
    except SteeringRefusedError as error:
        others, asks, _ = str(error).partition("Add --yes")
        if asks:
            raise BadAddressError(_ASK_AGAIN, f"{others}Press Drop once more to drop them all.") from None
        raise


def control_batch(source: Source, name: str, press: Press) -> tuple[str, str]:
    with source.opened() as index:
        batch, _ = find_batch(source, index, name)
        offer, folder = batch_offer(source, index, name), _folder(batch.source.checkout)
        match press.action if press.action in offer.actions else None:
            case "pause" | "stop" as action:
                said = halt(JournalStreams(index.journal), name, action, _ORIGIN)
            case "resume":
                resume(
                    index.journal,
                    name,
                    ["batch", f"--resume={name}", *_limits(offer, press)],
                    source.environment,
                    folder,
                )
                said = "The batch is resumed."
            case "pr":
                said = run_to_end(["pr", *unpublished(batch)], source.environment, folder)
            case _:
                raise SteeringRefusedError(_NOT_NOW)
        return said, batch_offer(source, index, name).mark


def dismiss(source: Source, name: str, press: Press) -> tuple[str, str]:
    """One item, or with "ready" the passes that the text names."""
    with source.opened() as index:
        found = read_inbox(source, index).inbox
    names = set(press.text.split()) if name == "ready" else {name}
    save_dismissed(source.home, [item for item in (*found.needs, *found.ready) if item.name in names])
    return "", ""


def _limits(offer: Offer, press: Press) -> list[str]:
    """Only those that the page offered, as typed. The command says what is wrong with a value."""
    return [
        f"{flag}={press.limits.get(flag, value).replace(chr(0), '').strip()}" for flag, value in offer.limits.items()
    ]


def _folder(project: str) -> str:
    with suppress(OSError):
        if Path(project).is_dir():
            return project
    return "/"
