"""Finding batches: in a journal, for the reading commands, and among those that were started here."""

from contextlib import suppress
from pathlib import Path

import msgspec

from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.events.batch import STREAM_ENDING
from pi_dogged.domain.structs import replace
from pi_dogged.infra import locks
from pi_dogged.infra.batches.log import BatchLog, JournalStreams
from pi_dogged.infra.config.home import Home, file_name, make_private
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.journal.lookups import latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.team.access import find_line


class Receipt(msgspec.Struct, frozen=True):
    """A team's batch is not in this machine's journal, and `--resume` has to find it all the same."""

    id: str
    cwd: str
    time: float
    team: bool


def folder_of(home: Home, batch: str) -> Path:
    return home.batches / file_name(batch)


def lock_of(home: Home, batch: str) -> Path:
    return folder_of(home, batch) / "coordinator.lock"


def is_coordinated(home: Home, batch: str) -> bool:
    return lock_of(home, batch).exists() and locks.is_held(lock_of(home, batch))


def save_receipt(home: Home, receipt: Receipt) -> None:
    make_private(home.root)
    write_atomically(folder_of(home, receipt.id) / "receipt.json", msgspec.json.encode(receipt).decode())


def receipts(home: Home) -> list[Receipt]:
    """The latest first."""
    found = []
    for path in home.batches.glob("*/receipt.json"):
        with suppress(OSError, msgspec.MsgspecError):
            found.append(msgspec.json.decode(path.read_bytes(), type=Receipt))
    return sorted(found, key=lambda receipt: -receipt.time)


def nearest_first(home: Home, journal: Journal) -> list[Receipt]:
    """Those that were started in this folder or around it, then the others, and of each the latest first."""
    here, journaled = Path.cwd(), set(batch_ids(journal))
    known = (receipt for receipt in receipts(home) if receipt.team or receipt.id in journaled)
    return sorted(known, key=lambda receipt: not here.is_relative_to(receipt.cwd))


def log_of(home: Home, journal: Journal, receipt: Receipt) -> BatchLog:
    log = BatchLog(find_line(home) if receipt.team else JournalStreams(journal), receipt.id)
    log.refresh()
    return log


def batch_ids(journal: Journal) -> list[str]:
    return [head.stream.removesuffix(STREAM_ENDING) for head in journal.batch_heads()]


def unfinished_batches(journal: Journal) -> list[Batch]:
    tails = ((head, journal.stored_at(head)) for head in journal.batch_heads())
    ids = (head.stream.removesuffix(STREAM_ENDING) for head, last in tails if last and last.topic != "batch.ended")
    return [batch for batch in (load_batch(journal, each) for each in ids) if not batch.ended]


def load_batch(journal: Journal, batch: str) -> Batch:
    return with_open_questions(journal, BatchLog(JournalStreams(journal), batch).refresh())


def with_open_questions(journal: Journal, batch: Batch) -> Batch:
    """A question is answered in its own session, and the batch does not hear of that."""

    def as_it_stands(goal: BatchGoal) -> BatchGoal:
        found = goal.question and latest(journal, goal.session)
        return replace(goal, question=found[1].question) if found else goal

    return replace(batch, goals=tuple(map(as_it_stands, batch.goals)))
