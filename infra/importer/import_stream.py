"""Writes the entries that the journal lacks, each on the state at its parent."""

from collections.abc import Iterable, Sequence

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Place, session_of
from pi_dogged.domain.pi_session import import_events
from pi_dogged.domain.pi_session.import_events import Step
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.infra.importer.entry_tree import MADE_UP, Node
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.lookups import journal_place, latest
from pi_dogged.infra.journal.writer import StreamWriter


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
        return any(state.host.mode == import_events.MODE and state.agent.leaf for state in states)

    def add(self, nodes: Sequence[tuple[Node, float]]) -> None:
        """Commits the batch before, so that the last one is committed together with its ending."""
        if self._recent:
            self._commit()
        names = [name for node, _ in nodes for name in (node.name, node.former_name) if name]
        known = self._index.places_of(self._family, names)
        renamed = {
            node.name: known[node.former_name]
            for node, _ in nodes
            if node.former_name in known and node.name not in known
        }
        if renamed:
            self._write([Step(f.EntriesNoted(renamed), nodes[0][1])])
            self._commit()
        for node, time in nodes:
            if node.name not in known and node.name not in renamed:
                self._add_entry(node, time)

    def finish(self, leaf: Node | None, time: float, *, quietly: bool) -> None:
        name = leaf.name if leaf else None
        has_leaf = bool(name) and name == self._last_added
        if not has_leaf and self._must_move_to(name):
            self._enter(name, import_events.MODE, time)
            has_leaf = True
        elif not self.added:
            self._commit()
            return
        self._write(import_events.settling(self._writer.state))
        self._write(import_events.pausing(self._writer.state, quietly=quietly))
        end = import_events.ending_time(self._writer.state.time, self._earlier, has_leaf=has_leaf)
        if end != self._writer.state.time:
            self._write([Step(f.EntriesNoted(), end)])
        self._commit()

    def _must_move_to(self, leaf: str | None) -> bool:
        """A session stands at its file's last entry, even if that was known: a fork's import may have brought it."""
        if not self._earlier:
            return True
        if self._earlier.host.mode != import_events.MODE or not leaf:
            return False
        if self.added:
            return True
        stood_at = self._earlier.agent.leaf or ""
        found = self._index.places_of(self._family, [leaf, stood_at])
        return leaf in found and found[leaf] != found.get(stood_at) and session_of(found[leaf].stream) != self._session

    def _add_entry(self, node: Node, time: float) -> None:
        if not self.added or node.parent != self._last_added:
            self._enter(node.parent, import_events.MODE if node.follows else "tree", time)
        state, custom = self._writer.state, node.entry.custom
        if custom and (place := journal_place(self._journal, custom)):  # What led to it is journaled already.
            entered = import_events.entering(self._journal.state_at(place), import_events.MODE, state.agent.leaf, place)
            steps: Iterable[Step] = [Step(entered, time, is_entry=True)]
        else:
            steps = import_events.steps(state, node.entry, time)
        self._write(steps, node.name)
        self._last_added = node.name
        self.added += 1

    def _enter(self, entry: str | None, reason: str, time: float) -> None:
        place, state = self._state_at(entry)
        # The tree knows a renamed entry by its first name.
        leaf = state.agent.leaf if state.agent.leaf and state.agent.leaf.startswith(MADE_UP) else entry
        self._write(import_events.settling(self._writer.state))
        self._write([Step(import_events.entering(state, reason, leaf, place), time)])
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
