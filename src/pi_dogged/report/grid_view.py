"""The grids as the page shows them. Neighbouring cells with the same news share the sheet that they open."""

from collections.abc import Hashable, Iterator
from itertools import groupby

from msgspec import Struct

from pi_dogged.domain.events.branch import Result
from pi_dogged.projections.grid import Cell, Column, Grid

_EXCERPT_BUDGET = 400_000  # Characters, for all but each row's last sheet.
_SHORTEST_EXCERPT = 160
LOOKS = {
    "pass": ("✓", "passed"),
    "fail": ("✕", "failed"),
    "flaky": ("~", "flaky"),
    "timeout": ("T", "timed out"),
    "broken": ("!", "could not run"),
    "cached": ("=", "cached pass"),
    "refused": ("⊘", "passed, but the work was refused"),
    "retried": ("✕", "failed on retry too"),
}


class Sheet(Struct, frozen=True):
    id: str  # It stays as the grid grows, so that a sheet that is open on the live page does too.
    look: str
    columns: list[Column]
    cell: Cell | None  # The last column's. None where the check was not run.


class Row(Struct, frozen=True):
    name: str
    command: str
    sheets: list[Sheet]

    @property
    def runs(self) -> int:
        return sum(len(sheet.columns) for sheet in self.sheets if sheet.cell)

    @property
    def failures(self) -> int:
        return sum(len(sheet.columns) for sheet in self.sheets if sheet.cell and not sheet.cell.result.passed)


class GridView(Struct, frozen=True):
    number: int
    grid: Grid
    rows: list[Row]

    @property
    def looks(self) -> set[str]:
        return {sheet.look for row in self.rows for sheet in row.sheets}


def grid_views(grids: list[Grid]) -> list[GridView]:
    """The latest first."""
    views = [GridView(number, grid, list(_rows(grid, number))) for number, grid in enumerate(grids)]
    return sorted(views, key=lambda view: -view.grid.columns[-1].time)


def excerpt_room(views: list[GridView]) -> int:
    """The longest that an earlier excerpt may be, so that together they keep to the budget."""
    cells = [sheet.cell for grid_view in views for row in grid_view.rows for sheet in row.sheets[:-1]]
    lengths = [len(result.excerpt) for cell in cells if cell for result in cell.attempts]
    room = max(lengths, default=0)
    while room > _SHORTEST_EXCERPT and sum(min(length, room) for length in lengths) > _EXCERPT_BUDGET:
        room = room * 3 // 4
    return max(room, _SHORTEST_EXCERPT)


def _rows(grid: Grid, number: int) -> Iterator[Row]:
    for place, (name, command) in enumerate(grid.commands.items()):
        yield Row(name, command, list(_sheets(grid, name, f"{number}-{place}")))


def _sheets(grid: Grid, name: str, row: str) -> Iterator[Sheet]:
    first = 0
    for _, alike in groupby(grid.columns, key=lambda column: _news(column, column.cells.get(name))):
        columns = list(alike)
        cell = columns[-1].cells.get(name)
        yield Sheet(f"{row}-{first}", _look(columns[-1], cell) if cell else "", columns, cell)
        first += len(columns)


def _news(column: Column, cell: Cell | None) -> Hashable:
    return cell and (_look(column, cell), column.refusal and column.time, *map(_gist, cell.attempts))


def _gist(result: Result) -> Hashable:
    return result.shown_command, result.exit_code, result.problem, result.passed or result.fingerprint or result.excerpt


def _look(column: Column, cell: Cell) -> str:
    result = cell.result
    if column.refusal:
        return "refused"
    if result.passed:
        return "flaky" if cell.flaky else "cached" if result.cached else "pass"
    if result.exit_code is None:
        return "timeout" if result.timed_out else "broken"
    return "retried" if len(cell.attempts) > 1 else "fail"
