"""The overview: what needs a person, what is running, what finished, and what it all cost."""

import time
from collections.abc import Hashable, Mapping
from datetime import date
from functools import lru_cache
from typing import Any, get_args
from urllib.parse import urlencode

from markupsafe import Markup
from msgspec import Struct, structs

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events.branch import Ending
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.config.json_files import signature
from pi_dogged.infra.journal.index import Index
from pi_dogged.projections.attention import Item
from pi_dogged.projections.batch_table import rows as batch_rows
from pi_dogged.projections.totals import PERIODS, Filters, losses_by_provider, spend_by_day
from pi_dogged.report.axis import local
from pi_dogged.web.inbox import Standing, is_unmerged, live_now, read_inbox
from pi_dogged.web.loop_view import loop_view
from pi_dogged.web.page import BadAddressError, Page, Parts, Reading, render, templates
from pi_dogged.web.source import Source
from pi_dogged.web.spend_chart import spend_chart

STATUSES = ("running", "waiting", "paused", *get_args(Ending), "idle")
_ROWS, _MOST_ROWS = 25, 10_000
_IN_PI = "Pi is showing a question, and waits for your answer there."
_FRESH_S = 60
_PLACES = ("filters", "needs", "running", "ready", "finished", "charts")


class BatchEntry(Struct, frozen=True):
    batch: Batch
    statuses: list[str]
    live: bool


def overview_page(source: Source, query: Mapping[str, str]) -> Page:
    filters = Filters(query.get("project", ""), query.get("status", ""), query.get("since", ""))
    for name, value, choices in (("status", filters.status, STATUSES), ("since", filters.since, tuple(PERIODS))):
        if value not in ("", *choices):
            raise BadAddressError(400, f'"{name}" cannot be "{value}". It can be: {listing(choices, 20)}.')
    rows = query.get("rows", str(_ROWS))
    if not (rows.isdecimal() and len(rows) < 9 and 0 < int(rows) <= _MOST_ROWS):
        raise BadAddressError(400, f'"rows" is a number from 1 to {_MOST_ROWS:,}.')
    return Page(_PLACES, [_Overview(source, filters, int(rows)).read])


@lru_cache(maxsize=200_000)
def _day_of(moment: float) -> date:
    return local(moment).date()


class _Overview:
    def __init__(self, source: Source, filters: Filters, most: int) -> None:
        self._source, self._filters, self._most = source, filters, most
        self._last: tuple[Hashable, Standing, Reading] | None = None

    def read(self, index: Index) -> Reading:
        """A look at whether the loops still live need not go through every session again."""
        position = index.journal.last_position()
        if not self._last or self._last[1].is_settling or self._last[0] != self._mark(index, position, self._last[1]):
            standing = read_inbox(self._source, index)
            self._last = self._mark(index, position, standing, standing.live), standing, self._reading(standing)
        return self._last[2]

    def _mark(self, index: Index, position: int, known: Standing, live: set[str] | None = None) -> Hashable:
        live = live_now(self._source, index, known.under_way.values()) if live is None else live
        unmerged = tuple(is_unmerged(*branch) for branch in known.branches.values())
        return position, time.time() // _FRESH_S, frozenset(live), unmerged, signature(self._source.home.dismissed)

    def _entry(self, item: Item) -> Markup:
        """Kept, since what needs a person is never folded away, and there may be a thousand of them."""
        kept, basis = self._source.entries, (item.kind, item.detail, item.mark, item.row and item.row.summary.events)
        if not item.row or item.name not in kept or kept[item.name][0] != basis:
            macros: Any = templates().get_template("live_parts.html").module
            kept[item.name] = basis, macros.inbox_entry(item, bool(self._source.team))
        return Markup(kept[item.name][1])

    def _reading(self, standing: Standing) -> Reading:
        now, filters, live, every = time.time(), self._filters, standing.live, standing.rows
        shown = [
            row
            for row in every
            if filters.lets_through(
                row.project, row.status, now if row.summary.session in live else row.summary.updated, now
            )
        ]
        entries = [
            BatchEntry(batch, [row.status for row in batch_rows(batch)], batch.id in live)
            for batch in sorted(standing.batches, key=lambda batch: -batch.started)
            if filters.lets_through(
                batch.source.checkout, batch.ended or "running", now if batch.id in live else batch.time, now
            )
        ]
        names = {row.summary.session for row in shown} | {each.batch.id for each in entries}
        running = sorted(
            (state for name, state in standing.under_way.items() if name in live and name in names),
            key=lambda state: (state.branch.goal.started if state.branch.goal else 0, state.session),
        )
        asking = {state.session for state in running if state.agent.has_dialog}
        needs = [
            Item(row.summary.session, "question", _IN_PI, "", row) for row in shown if row.summary.session in asking
        ]
        needs += (item for item in standing.inbox.needs if item.name in names)
        ready = [item for item in standing.inbox.ready if item.name in names]
        elsewhere = live | {item.name for item in (*needs, *ready)}
        wanted = {name: value for name, value in structs.asdict(filters).items() if value}
        summaries = [row.summary for row in shown]
        context = {
            "filters": filters,
            "projects": sorted({row.project for row in every} - {""} | ({filters.project} - {""})),
            "statuses": STATUSES,
            "is_empty": not every and not standing.batches,
            "matches_nothing": bool(wanted) and not names,
            "team": bool(self._source.team),
            "needs": needs,
            "entry_of": self._entry,
            "ready": ready,
            "branches": standing.branches,
            "live_batches": [each for each in entries if each.live],
            "ended_batches": [each for each in entries if each.batch.id not in elsewhere],
            "running": running,
            "finished": [row for row in shown if row.summary.session not in elsewhere],
            "most": self._most,
            "more": "/?" + urlencode(wanted | {"rows": min(_MOST_ROWS, self._most * 4)}),
            "spend": spend_chart(spend_by_day(summaries, filters.start(now), _day_of)),
            "losses": losses_by_provider(summaries, now),
        }
        parts = {place: render(f"overview_{place}.html", context) for place in _PLACES if place != "running"}
        parts["title"] = (f"({len(needs):,}) " if needs else "") + "dogged"

        def running_now() -> Parts:
            loops = [loop_view(state, time.time()) for state in running]
            return {"running": render("overview_running.html", context, loops=loops)}

        if running or context["live_batches"]:
            return Reading(parts, running_now)
        # A merge in git writes no event, and what ticks is also read again every few seconds.
        return Reading(parts | running_now(), dict if standing.branches or standing.is_settling else None)
