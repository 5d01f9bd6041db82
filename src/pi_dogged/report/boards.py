"""The grids as the page shows them. Neighbouring cells with the same news share the sheet that they open."""

from collections.abc import Hashable, Iterator
from itertools import count, groupby

from msgspec import Struct

from pi_dogged.domain.branch import Result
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
    "retried": ("✕", "failed on retry too"),
}


class Sheet(Struct, frozen=True):
    id: int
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


class Board(Struct, frozen=True):
    grid: Grid
    rows: list[Row]

    @property
    def looks(self) -> set[str]:
        return {sheet.look for row in self.rows for sheet in row.sheets}


def boards(grids: list[Grid]) -> list[Board]:
    """The latest first."""
    ids = count()
    return [
        Board(grid, [Row(name, command, list(_sheets(grid, name, ids))) for name, command in grid.commands.items()])
        for grid in sorted(grids, key=lambda grid: -grid.columns[-1].time)
    ]


def excerpt_room(all_boards: list[Board]) -> int:
    """The longest that an earlier excerpt may be, so that together they keep to the budget."""
    cells = [sheet.cell for board in all_boards for row in board.rows for sheet in row.sheets[:-1]]
    lengths = [len(result.excerpt) for cell in cells if cell for result in cell.attempts]
    room = max(lengths, default=0)
    while room > _SHORTEST_EXCERPT and sum(min(length, room) for length in lengths) > _EXCERPT_BUDGET:
        room = room * 3 // 4
    return max(room, _SHORTEST_EXCERPT)


def _sheets(grid: Grid, name: str, ids: Iterator[int]) -> Iterator[Sheet]:
    for _, alike in groupby(grid.columns, key=lambda column: _news(column.cells.get(name))):
        columns = list(alike)
        cell = columns[-1].cells.get(name)
        yield Sheet(next(ids), _look(cell) if cell else "", columns, cell)


def _news(cell: Cell | None) -> Hashable:
    return cell and (_look(cell), *map(_gist, cell.attempts))


def _gist(result: Result) -> Hashable:
    return result.command, result.exit_code, result.problem, result.passed or result.fingerprint or result.excerpt


def _look(cell: Cell) -> str:
    result = cell.result
    if result.passed:
        return "flaky" if cell.flaky else "cached" if result.cached else "pass"
    if result.exit_code is None:
        return "timeout" if result.timed_out else "broken"
    return "retried" if len(cell.attempts) > 1 else "fail"
