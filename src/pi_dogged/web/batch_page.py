"""A batch's page."""

import time

from pi_dogged.domain.batch.results import open_session
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.batch.workers import lack_of_workers, workers_for
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import shorten
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.pi.conversation import activity
from pi_dogged.infra.team.access import find_workers
from pi_dogged.projections.batch_outcome import batch_name, evidence_of, reason_of
from pi_dogged.projections.batch_table import rows
from pi_dogged.projections.offers import Offer, for_batch
from pi_dogged.report.batch_page import batch_story
from pi_dogged.report.delivery import caught_up
from pi_dogged.web.goal_page import goal_offer
from pi_dogged.web.page import BadAddressError, Page, Parts, Reading, render
from pi_dogged.web.source import Source

_PLACES = ("heading", "controls", "goals", "workers", "history")


def find_batch(source: Source, index: Index, name: str) -> tuple[Batch, bool]:
    """As `caught_up` gives it."""
    if not (batch := source.batches(index.journal).get(name)):
        raise BadAddressError(404, f'The journal has no batch "{shorten(name, 80)}".')
    return caught_up(source.home, index.journal, batch)


def batch_offer(source: Source, index: Index, name: str) -> Offer:
    batch, is_waiting = find_batch(source, index, name)
    return for_batch(batch, live=source.is_batch_live(batch), is_waiting=is_waiting)


def batch_page(source: Source, name: str) -> Page:
    def present(index: Index) -> Reading:
        batch, is_waiting = find_batch(source, index, name)
        live, table = source.is_batch_live(batch), rows(batch)
        sessions = {each.number: row for each in table if (row := index.session(open_session(each.goal)))}
        under_way = (index.state(row) for row in sessions.values() if row.status in ("running", "waiting"))
        states = {state.session: state for state in under_way if source.is_live(index.journal, state)}
        settled = [each for each in table if each.goal.status and each.number in sessions and not source.team]
        context = {
            "batch": batch,
            "live": live,
            "team": bool(source.team),
            "is_waiting": is_waiting,
            "offer": for_batch(batch, live=live, is_waiting=is_waiting),
            "offers": {
                each.number: (
                    sessions[each.number].summary.session,
                    goal_offer(source, index, sessions[each.number], each.goal),
                )
                for each in settled
            },
            "goals": [
                (row, evidence_of(row.goal) if row.status == "passed" else reason_of(batch, row.goal)) for row in table
            ],
            "known": {each for goal in batch.goals for each in (*goal.sessions, goal.session) if index.session(each)},
        }

        def now() -> Parts:
            moment = time.time()
            doing = {session: activity(state, moment) for session, state in states.items() if state.live_goal}
            ticked = replace(batch, seconds=int(batch.seconds + max(0, moment - batch.time))) if live else batch
            return {
                "heading": render("batch_top.html", context, batch=ticked),
                "goals": render("batch_goals.html", context, doing=doing),
            }

        parts = {
            "title": shorten(batch_name(batch), 70),
            "controls": render("batch_controls.html", context),
        }
        # A pass gets its commit after its last event, and what ticks is also read again every few seconds.
        is_settling = any(each.status != "passed" == sessions[each.number].status for each in settled)
        return Reading(parts, now) if live or states or is_settling else Reading(parts | now())

    def workers(index: Index) -> Reading:
        batch, _ = find_batch(source, index, name)
        is_remote = bool(source.team and batch.source.remote)
        alive = find_workers(source.home) if is_remote else []
        html = render(
            "batch_workers.html",
            batch=batch,
            live=source.is_batch_live(batch),
            workers=workers_for(batch, alive),
            lack=lack_of_workers(batch, alive) if is_remote else None,
        )
        # Workers come and go with no event, and what ticks is also read again every few seconds.
        return Reading({"workers": html}, None if batch.ended else dict)

    def story(index: Index) -> Reading:
        told = batch_story(index.journal, find_batch(source, index, name)[0])
        return Reading({"history": render("batch_story.html", story=told)})

    return Page(_PLACES, [present, workers, story])
