"""Writes the entries that the journal lacks, each on the state at its parent."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from pi_dogged.domain import facts as f
from pi_dogged.domain import imported
from pi_dogged.domain.events import Place, session_of
from pi_dogged.domain.imported import Step
from pi_dogged.domain.state import State
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.latest import latest
from pi_dogged.infra.journal.restore import journal_place
from pi_dogged.infra.journal.writer import StreamWriter
from pi_dogged.infra.lineage import MADE_UP, Link


class ImportStream:
    """For one reading of one file, with `index` up to date and no other import at work."""

    def __init__(self, index: Index, stream: str, opening: f.SessionOpened) -> None:
        self._index, self._journal, self._opening = index, index.journal, opening
        self._session = session_of(stream)
        self._family = [*dict.fromkeys(index.family(self._session) + index.family(opening.parent or self._session))]
        self._writer = StreamWriter(self._journal, stream)
        self._earlier = (latest(self._journal, self._session) or (None, None))[1]
        self._recent: dict[str, tuple[Place, State]] = {}  # Those that the index has not seen yet.
        self._last_added: str | None = None
        self.has_made_up_names = any(index.places(relative, MADE_UP) for relative in self._family)
        self.added = 0

    def was_imported_with_ids(self) -> bool:
        """Then a version 1 file of this session is a copy from before Pi rewrote it, and has no news."""
        heads = [] if self.has_made_up_names else self._journal.heads(self._session)
        states = map(self._journal.state_at, heads)
        return any(state.host.mode == imported.MODE and state.run.leaf for state in states)

    def add(self, links: Sequence[tuple[Link, float]]) -> None:
        """Commits the batch before, so that the last one is committed together with its ending."""
        if self._recent:
            self._commit()
        names = [name for link, _ in links for name in (link.name, link.former_name) if name]
        known = self._index.places_of(self._family, names)
        renamed = {
            link.name: known[link.former_name]
            for link, _ in links
            if link.former_name in known and link.name not in known
        }
        if renamed:
            self._write([Step(f.EntriesNoted(renamed), links[0][1])])
            self._commit()
        for link, time in links:
            if link.name not in known and link.name not in renamed:
                self._add_entry(link, time)

    def finish(self, leaf: Link | None, time: float, *, quietly: bool) -> None:
        name = leaf.name if leaf else None
        has_leaf = bool(name) and name == self._last_added
        if not has_leaf and self._must_move_to(name):
            self._enter(name, imported.MODE, time)
            has_leaf = True
        elif not self.added:
            self._commit()
            return
        self._write(imported.settling(self._writer.state))
        self._write(imported.pausing(self._writer.state, quietly=quietly))
        end = imported.ending_time(self._writer.state.time, self._earlier, has_leaf=has_leaf)
        if end != self._writer.state.time:
            self._write([Step(f.EntriesNoted(), end)])
        self._commit()

    def _must_move_to(self, leaf: str | None) -> bool:
        """A session stands at its file's last entry, even if that was known: a fork's import may have brought it."""
        if not self._earlier:
            return True
        if self._earlier.host.mode != imported.MODE or not leaf:
            return False
        if self.added:
            return True
        stood_at = self._earlier.run.leaf or ""
        found = self._index.places_of(self._family, [leaf, stood_at])
        return leaf in found and found[leaf] != found.get(stood_at) and session_of(found[leaf].stream) != self._session

    def _add_entry(self, link: Link, time: float) -> None:
        if not self.added or link.parent != self._last_added:
            self._enter(link.parent, imported.MODE if link.follows else "tree", time)
        state, mark = self._writer.state, link.entry.mark
        if mark and (place := journal_place(self._journal, mark)):  # What led to it is journaled already.
            entered = imported.entering(self._journal.state_at(place), imported.MODE, state.run.leaf, place)
            steps: Iterable[Step] = [Step(entered, time, is_entry=True)]
        else:
            steps = imported.steps(state, link.entry, time)
        self._write(steps, link.name)
        self._last_added = link.name
        self.added += 1

    def _enter(self, entry: str | None, reason: str, time: float) -> None:
        place, state = self._state_at(entry)
        # The tree knows a renamed entry by its first name.
        leaf = state.run.leaf if state.run.leaf and state.run.leaf.startswith(MADE_UP) else entry
        self._write(imported.settling(self._writer.state))
        self._write([Step(imported.entering(state, reason, leaf, place), time)])
        if state.settings != self._writer.state.settings:
            self._write([Step(f.SettingsLoaded(state.settings), time)])

    def _state_at(self, entry: str | None) -> tuple[Place | None, State]:
        if entry in self._recent:
            return self._recent[entry]
        place = self._index.places_of(self._family, [entry]).get(entry) if entry else None
        return place, self._journal.state_at(place) if place else replace(State(), settings=self._writer.state.settings)

    def _write(self, steps: Iterable[Step], entry: str = "") -> None:
        for event, time, is_entry in steps:
            if not self._writer.place.version:
                self._writer.write(self._opening, time)
            self._writer.write(event, time, (entry,) if is_entry else ())
            if is_entry:
                self._recent[entry] = self._writer.place, self._writer.state

    def _commit(self) -> None:
        self._writer.commit()
        self._index.catch_up()
        self._recent.clear()
