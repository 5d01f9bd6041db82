"""Following a state entry in Pi's session to its place in the journal."""

from collections.abc import Sequence
from contextlib import suppress

from pi_dogged.domain.events.base import Place
from pi_dogged.domain.events.branch import Branch
from pi_dogged.domain.pi_session import state_entry, stored_state
from pi_dogged.domain.pi_session.live_entries import LiveEntry, state_entries
from pi_dogged.infra.journal.store import Journal


def journaled_branch(journal: Journal, entries: Sequence[LiveEntry]) -> tuple[Place, Branch] | None:
    """What the last state entry among `entries` points to."""
    stored = state_entries(entries)
    place = journal_place(journal, stored[-1]) if stored else None
    return (place, journal.state_at(place).branch) if place else None


def journal_place(journal: Journal, entry: stored_state.CustomEntry) -> Place | None:
    """None unless this journal has it."""
    if entry.type == state_entry.ENTRY_TYPE:
        with suppress(stored_state.UnreadableEntryError):
            place = stored_state.as_state_entry(entry).at
            return place if 0 < place.version <= journal.head(place.stream).version else None
    return None
