"""Keeping up with a session that another process writes."""

from pi_dogged.domain.events.base import Place, Record
from pi_dogged.domain.state.evolve import evolve
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal.store import Journal


class RunFollower:
    """Reads the streams that `dogged run` starts from now on. Someone may have the session open besides."""

    def __init__(self, journal: Journal, session: str) -> None:
        self._journal, self._session = journal, session
        self._earlier = {head.stream for head in journal.heads(session)}
        self._streams: dict[str, tuple[int, State]] = {}
        self.place: Place | None = None
        self.state = State(session=session)

    def news(self) -> list[Record]:
        self._journal.follow_writers()
        records = [
            record
            for head in self._journal.heads(self._session)
            if head.stream not in self._earlier
            for record in self._journal.records(head.stream, self._streams.get(head.stream, (0,))[0], head.version)
        ]
        ours = []
        for record in sorted(records, key=lambda record: record.position):
            state = evolve(self._streams.get(record.stream, (0, State()))[1], record)
            self._streams[record.stream] = record.version, state
            if state.host.supervised:
                ours.append(record)
                if state.entered:
                    self.place, self.state = record.place, state
        return ours
