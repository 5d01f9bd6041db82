"""Where a session stands, among all the streams that it has."""

from pi_dogged.domain.events.base import Place
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal.store import Journal


def latest(journal: Journal, session: str, *, supervised: bool = False) -> tuple[Place, State] | None:
    """The session's last known state. `supervised` looks only at the streams of `dogged run`."""
    ends = [journal.decode(last) for head in journal.heads(session) if (last := journal.stored_at(head))]
    for end in sorted(ends, key=lambda record: (record.time, record.position), reverse=True):
        state = journal.state_at(end.place)
        if state.entered and not state.owner and (state.host.supervised or not supervised):
            return end.place, state
    return None
