"""The overview: what needs a person, what is running, what finished, and what it all cost."""

import time
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import get_args
from urllib.parse import urlencode

from msgspec import Struct, structs

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events.base import Place
from pi_dogged.domain.events.branch import Ending
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.steering.mailbox import sessions_with_mailbox
from pi_dogged.projections.attention import Need, need_of, tried_again
from pi_dogged.projections.batch_table import rows as batch_rows
from pi_dogged.projections.summary import SessionRow
from pi_dogged.projections.totals import PERIODS, Filters, losses_by_provider, spend_by_day
from pi_dogged.report.axis import local
from pi_dogged.web.loop_view import loop_view
from pi_dogged.web.page import BadAddressError, Page, Parts, Reading, render
from pi_dogged.web.source import Source
from pi_dogged.web.spend_chart import spend_chart

STATUSES = ("running", "waiting", "paused", *get_args(Ending), "idle")
_ROWS, _MOST_ROWS = 25, 10_000
_MOST_UNFOLDED = 40  # Of the latest sessions that are under way. Each takes a fold.
_FRESH_S = 60
_PLACES = ("filters", "needs", "running", "finished", "charts")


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
        self._unfolded: dict[Place, State] = {}
        self._last: tuple[tuple[int, float], set[str], Reading] | None = None

    def read(self, index: Index) -> Reading:
        """A look at whether the loops still live need not go through every session again."""
        source, journal = self._source, index.journal
        mark = journal.last_position(), time.time() // _FRESH_S
        if not self._last or self._last[:2] != (mark, self._live(journal)):
            rows = source.rows.of(index)
            unfolded = self._unfold(index, rows)
            live = self._live(journal)
            self._last = mark, live, self._reading(rows, list(source.batches(journal).values()), unfolded, live)
        return self._last[2]

    def _live(self, journal: Journal) -> set[str]:
        """The sessions and the batches."""
        source = self._source
        loops = {state.session for state in self._unfolded.values() if source.is_live(journal, state)}
        return loops | {name for name, batch in source.batches(journal).items() if source.is_batch_live(batch)}

    def _reading(
        self, every: list[SessionRow], batches: list[Batch], unfolded: dict[str, State], live: set[str]
    ) -> Reading:
        now, filters, retried = time.time(), self._filters, tried_again(batches)
        running, needs, finished = list[State](), list[tuple[SessionRow, Need]](), list[SessionRow]()
        shown = []
        for row in every:
            state = unfolded.get(row.summary.session)
            is_live = row.summary.session in live
            if not filters.lets_through(row.project, row.status, now if is_live else row.summary.updated, now):
                continue
            shown.append(row.summary)
            abandoned = bool(state and state.live_goal and state.host.pid and not state.host.batch)
            if state and is_live:
                running.append(state)
                if state.agent.has_dialog:
                    needs.append((row, Need("question", "Pi is showing a question, and waits for your answer there.")))
            elif (need := need_of(row, abandoned=abandoned)) and (
                row.status == "passed" or row.summary.session not in retried
            ):
                needs.append((row, need))
            else:
                finished.append(row)
        running.sort(key=lambda state: (state.branch.goal.started if state.branch.goal else 0, state.session))
        entries = [
            BatchEntry(batch, [row.status for row in batch_rows(batch)], batch.id in live)
            for batch in sorted(batches, key=lambda batch: -batch.started)
            if filters.lets_through(
                batch.source.checkout, batch.ended or "running", now if batch.id in live else batch.time, now
            )
        ]
        wanted = {name: value for name, value in structs.asdict(filters).items() if value}
        context = {
            "filters": filters,
            "projects": sorted({row.project for row in every} - {""} | ({filters.project} - {""})),
            "statuses": STATUSES,
            "is_empty": not every and not batches,
            "is_filtered": bool(wanted),
            "team": bool(self._source.team),
            "needs": needs,
            "left_batches": [each for each in entries if not each.live and not each.batch.ended],
            "live_batches": [each for each in entries if each.live],
            "ended_batches": [each for each in entries if each.batch.ended],
            "running": running,
            "finished": finished,
            "most": self._most,
            "more": "/?" + urlencode(wanted | {"rows": min(_MOST_ROWS, self._most * 4)}),
            "spend": spend_chart(spend_by_day(shown, filters.start(now), _day_of)),
            "losses": losses_by_provider(shown, now),
        }
        parts = {place: render(f"overview_{place}.html", context) for place in _PLACES if place != "running"}
        parts["title"] = (f"({len(needs)}) " if needs else "") + "dogged"

        def running_now() -> Parts:
            loops = [loop_view(state, time.time()) for state in running]
            return {"running": render("overview_running.html", context, loops=loops)}

        is_moving = running or context["live_batches"]
        return Reading(parts, running_now) if is_moving else Reading(parts | running_now())

    def _unfold(self, index: Index, rows: list[SessionRow]) -> dict[str, State]:
        """A loop that has a mailbox may be live, however long it has been silent."""
        listening = set(sessions_with_mailbox(self._source.home))
        under_way = [row for row in rows if row.status in ("running", "waiting")]
        chosen = [row for row in under_way[_MOST_UNFOLDED:] if row.summary.session in listening]
        known, self._unfolded = self._source.unfolded, {}
        found = {}
        for row in (*under_way[:_MOST_UNFOLDED], *chosen):
            if row.head:
                self._unfolded[row.head] = known.get(row.head) or index.state(row)
                found[row.summary.session] = self._unfolded[row.head]
        self._source.unfolded = self._unfolded
        return found
