"""A batch's page."""

import time

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.batch.workers import lack_of_workers, workers_for
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import shorten
from pi_dogged.infra.batches.finding import with_open_questions
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.pi.conversation import activity
from pi_dogged.infra.team.access import find_workers
from pi_dogged.projections.attention import batch_actions
from pi_dogged.projections.batch_outcome import evidence_of, reason_of
from pi_dogged.projections.batch_table import rows
from pi_dogged.report.batch_page import batch_story
from pi_dogged.web.page import BadAddressError, Page, Parts, Reading, render
from pi_dogged.web.source import Source

_PLACES = ("heading", "controls", "goals", "workers", "history")


def find_batch(source: Source, index: Index, name: str) -> Batch:
    if not (batch := source.batches(index.journal).get(name)):
        raise BadAddressError(404, f'The journal has no batch "{shorten(name, 80)}".')
    return with_open_questions(index.journal, batch)


def batch_page(source: Source, name: str) -> Page:
    def present(index: Index) -> Reading:
        batch = find_batch(source, index, name)
        live = source.is_batch_live(batch)
        at_work = (goal.session for goal in batch.goals if live and goal.task and goal.task.worker)
        states = {session: index.state(row) for session in at_work if (row := index.session(session))}
        context = {
            "batch": batch,
            "live": live,
            "team": bool(source.team),
            "actions": [] if source.team else batch_actions(batch, live=live),
            "goals": [(row, evidence_of(row.goal) or reason_of(batch, row.goal)) for row in rows(batch)],
            "known": {each for goal in batch.goals for each in goal.sessions if index.session(each)},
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
            "title": plain(shorten(mask(batch.submitted.goals.title), 70) or batch.id),
            "controls": render("batch_controls.html", context),
        }
        return Reading(parts, now) if live else Reading(parts | now())

    def workers(index: Index) -> Reading:
        batch = find_batch(source, index, name)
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
        told = batch_story(index.journal, find_batch(source, index, name))
        return Reading({"history": render("batch_story.html", story=told)})

    return Page(_PLACES, [present, workers, story])
