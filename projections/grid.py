"""Every check's results by gauntlet run: one grid for each goal, and one more wherever a goal branched."""

from collections.abc import Hashable, Iterable
from typing import Literal

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.branch import Goal, Result
from pi_dogged.domain.events.evidence import Assessment, Rejection
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.pi_session import import_events
from pi_dogged.domain.state.model import State
from pi_dogged.projections.branches import with_states


class Cell(Struct):
    attempts: list[Result] = []
    flaky: bool = False

    @property
    def result(self) -> Result:
        return self.attempts[-1]


class Column(Struct):
    """One run of the gauntlet. The loop's own is "unjudged" until its verdict, which may never come."""

    time: float
    kind: Literal["judged", "unjudged", "manual"]
    number: int | None = None  # A judged run's: its failures make that iteration's report.
    cells: dict[str, Cell] = {}
    tampered: tuple[Change, ...] = ()
    test_edits: tuple[Change, ...] = ()  # To old tests, if its checks passed.
    refusal: str = ""  # Why the goal did not pass, though its checks did.


class Grid(Struct):
    goal: Goal | None  # As it last stood on this branch. None for runs outside any goal.
    branched_after: int | None = None  # How many judged runs it shares with an earlier grid.
    columns: list[Column] = []

    @property
    def commands(self) -> dict[str, str]:
        """Each check that ever ran here, with its latest command."""
        return {name: cell.result.shown_command for column in self.columns for name, cell in column.cells.items()}


def grids(records: Iterable[Record]) -> list[Grid]:
    """In the order of their first runs."""
    fold = _Grids()
    for record, state in with_states(records):
        fold.follow(record, state)
    for grid in fold.grids:
        grid.columns = [column for column in grid.columns if column.cells]
    return [grid for grid in fold.grids if grid.columns]


class _Grids:
    def __init__(self) -> None:
        self.grids: list[Grid] = []
        self._tips: dict[Hashable, Grid] = {}  # By how far their goals have come: only from there do they grow.
        self._running: dict[str, tuple[Grid, Column]] = {}  # By stream.
        self._imported: dict[str, Goal | None] = {}  # By stream.

    def follow(self, record: Record, state: State) -> None:
        event, goal = record.event, state.branch.goal
        match event:
            case d.GauntletStarted():
                column = Column(record.time, "unjudged" if event.judged else "manual")
                self._running[record.stream] = self._add(column, state.open_goal), column
            case d.GoalEnded() | d.GoalPaused() | d.GoalResumed() | d.ContinuationSent() if goal:
                if grid := self._tips.get(_progress(goal)):
                    grid.goal = goal
            case f.BranchEntered() if state.host.mode == import_events.MODE:
                self._follow_import(record, state)
            case _ if record.stream in self._running:
                self._fill(*self._running[record.stream], record, state)

    def _fill(self, grid: Grid, column: Column, record: Record, state: State) -> None:
        match record.event:
            case f.CheckFinished(result=result) | d.CheckReused(result=result):
                cell = column.cells.setdefault(result.name, Cell())
                cell.attempts = [*(earlier for earlier in cell.attempts if not earlier.cached), result]
            case d.FlakeFound(name=name) if name in column.cells:
                column.cells[name].flaky = True
            case f.FilesInspected() if state.gauntlet:
                column.tampered = state.gauntlet.tampered
            case f.EditsFound(edits=edits):
                column.test_edits = tuple(dict.fromkeys(each for found in edits.reverted.values() for each in found))
            case d.EvidenceAssessed(assessment=Assessment(rejection=Rejection(reason=reason))):
                column.refusal = reason
            case d.GauntletJudged(verdict=verdict):
                column.kind, column.number = "judged", verdict.number
                self._advance(grid, state.branch.goal)

    def _follow_import(self, record: Record, state: State) -> None:
        """An imported session has no runs, only states: a run shows in how its goal moved on."""
        before, goal = self._imported.get(record.stream), state.branch.goal
        self._imported[record.stream] = goal
        if not (before and goal and before.id == goal.id):
            return
        grid = next((grid for grid in reversed(self.grids) if _same_goal(grid.goal, goal)), None)
        if number := _run_between(before, goal):
            if not grid or number <= (grid.columns[-1].number or 0):
                grid = Grid(goal, number - 1 if grid else None)
                self.grids.append(grid)
            cells = {name: Cell([result]) for name, result in state.branch.results.items()}
            grid.columns.append(Column(record.time, "judged", number, cells))
        if grid:
            grid.goal = goal

    def _add(self, column: Column, goal: Goal | None) -> Grid:
        if not (grid := self._tips.get(_progress(goal))):
            branched = goal and any(_same_goal(earlier.goal, goal) for earlier in self.grids)
            grid = self._tips[_progress(goal)] = Grid(goal, goal.iteration if goal and branched else None)
            self.grids.append(grid)
        grid.goal = goal
        grid.columns.append(column)
        return grid

    def _advance(self, grid: Grid, goal: Goal | None) -> None:
        self._tips.pop(_progress(grid.goal), None)
        grid.goal = goal
        self._tips[_progress(goal)] = grid


def _run_between(before: Goal, after: Goal) -> int | None:
    if before.status != "running":
        return None
    if after.iteration == before.iteration + 1:
        return after.iteration
    return after.iteration + 1 if after.status in ("passed", "exhausted", "stuck") else None


def _progress(goal: Goal | None) -> Hashable:
    return goal and (goal.id, *((last.number, last.tree, *last.failing.items()) for last in goal.verdicts[-1:]))


def _same_goal(one: Goal | None, other: Goal | None) -> bool:
    return (one and one.id) == (other and other.id)
