"""Questions about one session that only its streams can answer."""

from collections.abc import Sequence
from contextlib import suppress

from pi_dogged.domain.events.base import Place, Record
from pi_dogged.domain.events.branch import Branch, Goal
from pi_dogged.domain.events.facts import RestoresLookedUp, SessionClosed
from pi_dogged.domain.inputs.restore_request import RestoreRequest
from pi_dogged.domain.pi_session import state_entry, stored_state
from pi_dogged.domain.pi_session.live_entries import LiveEntry, state_entries
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections import restores
from pi_dogged.projections.goals import earlier_goals, goals_seen

_AFTER_CLOSING = 8  # Events, at most.


def latest(journal: Journal, session: str, *, supervised: bool = False) -> tuple[Place, State] | None:
    """The session's last known state. `supervised` looks only at the streams of `dogged run`."""
    ends = [journal.decode(last) for head in journal.heads(session) if (last := journal.stored_at(head))]
    for end in sorted(ends, key=lambda end: _when_left(journal, end), reverse=True) if len(ends) > 1 else ends:
        state = journal.state_at(end.place)
        if state.entered and not state.owner and (state.host.supervised or not supervised):
            return end.place, state
    return None


def _when_left(journal: Journal, end: Record) -> tuple[float, int]:
    """A feeder finishes its jobs after the session has closed, and by then another process may have gone on."""
    tail = () if isinstance(end.event, SessionClosed) else journal.records(end.stream, end.version - _AFTER_CLOSING)
    left = next((record for record in tail if isinstance(record.event, SessionClosed)), end)
    return left.time, left.position


def goals_before(journal: Journal, state: State) -> dict[int, Goal]:
    goal = state.branch.goal
    if not (goal and goal.follows_another):
        return {}
    heads, found = journal.heads(state.session), dict[str, Goal]()
    for head in sorted(heads, key=lambda head: next(journal.stored(head.stream, upto=1)).id):
        found |= goals_seen(state if len(heads) == 1 else journal.state_at(head))
    return earlier_goals(found.values(), goal)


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


def look_up_restores(journal: Journal, state: State, request: RestoreRequest) -> RestoresLookedUp:
    return restores.look_up(journal.session_records_of(state.session, restores.TAGS), state.branch.goal, request.goal)
