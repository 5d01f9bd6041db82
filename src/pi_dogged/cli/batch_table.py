"""A batch's table, on a terminal."""

from collections.abc import Iterator, Mapping

from rich.cells import cell_len, set_cell_size

from pi_dogged.cli.output import COLOURS
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.units import dollars, shorten
from pi_dogged.infra.pi.conversation import activity
from pi_dogged.projections.batch_table import Row, rows, totals, with_live_usage

_BUSY = ("running", "publishing", "merging")
_COLOURS = COLOURS | dict.fromkeys(_BUSY, "cyan") | {"failed": "red", "skipped": "bright_black"}

Line = tuple[str, str | None]


def table_lines(batch: Batch, loops: Mapping[str, State], now: float, most: int | None = None) -> Iterator[Line]:
    """`loops` are the live ones, by session. Where there is no room for every goal, those at work come first."""
    every = rows(batch := with_live_usage(batch, loops))
    shown = sorted(sorted(every, key=_urgency)[:most], key=lambda row: row.number)
    titles = [shorten(plain(mask(row.goal.planned.title)), 40) for row in shown]
    width = max(map(cell_len, ["Goal", *titles]))
    yield f"{batch.id}  {totals(batch, now)}", None
    yield f"{'#':>3}  {'Goal':<{width}}  {'Status':<11}  {'Session':<8}  Iterations  {'Cost':>8}", "bright_black"
    for row, title in zip(shown, titles, strict=True):
        loop = loops.get(row.goal.session)
        detail = " · ".join(filter(None, [row.detail, activity(loop, now) if loop else ""]))
        figures = f"{row.goal.session[:8]:<8}  {row.iterations:>10}  {dollars(row.goal.cost):>8}"
        line = (
            f"{row.number:>3}  {set_cell_size(title, width)}  {row.status:<11}  {figures}  {shorten(mask(detail), 300)}"
        )
        yield line.rstrip(), _COLOURS.get(row.status)
    if len(shown) < len(every):
        yield f"     … and {len(every) - len(shown):,} more", "bright_black"


def _urgency(row: Row) -> int:
    return 0 if row.status in _BUSY else 3 if row.status == "passed" else 2 if row.status == "queued" else 1
