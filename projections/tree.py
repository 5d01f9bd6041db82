"""A session's branches: its entries' tree, with each unbranched stretch as one node."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.state.model import Status
from pi_dogged.projections.branches import with_states


class Point(Struct, frozen=True):
    """The last entry before a goal begins, halts, or goes on to another iteration."""

    entry: str
    goal: str | None
    status: Status
    iteration: int


class Stretch(Struct, frozen=True):
    depth: int
    first: str
    last: str
    entries: int
    goal: str | None  # This and the next two are as of the last entry.
    status: Status
    iteration: int
    is_tip: bool
    is_current: bool
    points: tuple[Point, ...]


def stretches(records: Iterable[Record], current_leaf: str | None) -> list[Stretch]:
    """Depth first, the older branch before the newer."""
    children: dict[str | None, list[str]] = {}
    standing: dict[str, tuple[str | None, Status, int]] = {}
    leaves: dict[str, str | None] = {}
    loose: set[str] = set()  # Where the journal's knowledge begins, unless an import brings what came before.
    for record, state in with_states(records):
        goal = state.branch.goal
        here = (goal.text if goal else None, state.status, goal.iteration if goal else 0)
        parent, entries = leaves.get(record.stream), record.entries
        if isinstance(record.event, f.BranchEntered):
            parent = record.event.leaf
            if parent and parent not in standing:
                entries = (parent, *entries)
                parent = (
                    leaves.get(record.event.base.stream) if record.event.base else None
                )  # A crash hid what lay between.
                loose.update(() if parent else entries[:1])
        for entry in entries:
            if entry not in standing:
                children.setdefault(parent, []).append(entry)
                standing[entry] = here
            elif parent and entry in loose:
                loose.remove(entry)
                children[None].remove(entry)
                children.setdefault(parent, []).append(entry)
            parent = entry
        leaves[record.stream] = parent
    return list(_walk(children, standing, current_leaf))


def _stage(goal: str | None, status: Status, iteration: int) -> tuple[str | None, int, bool]:
    """An outage's waits would crowd out the rest."""
    return goal, iteration, status in ("running", "waiting") and goal is not None


def _walk(
    children: dict[str | None, list[str]], standing: dict[str, tuple[str | None, Status, int]], current: str | None
) -> Iterator[Stretch]:
    pending = [(0, root) for root in reversed(children.get(None, []))]
    while pending:
        depth, first = pending.pop()
        last, length, points = first, 1, []
        while last != current and len(children.get(last, [])) == 1:
            if _stage(*standing[last]) != _stage(*standing[children[last][0]]):
                points.append(Point(last, *standing[last]))
            last, length = children[last][0], length + 1
        points.append(Point(last, *standing[last]))
        below = children.get(last, [])
        yield Stretch(depth, first, last, length, *standing[last], not below, last == current, tuple(points))
        pending += ((depth + 1, child) for child in reversed(below))
