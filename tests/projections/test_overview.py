from datetime import date, datetime, timedelta, timezone

import pytest

from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Place, Record
from pi_dogged.domain.events.branch import Branch, Goal
from pi_dogged.domain.rules.commands import GAVE_UP
from pi_dogged.domain.state.model import State
from pi_dogged.projections.attention import inbox
from pi_dogged.projections.batch_outcome import batch_name, batch_status
from pi_dogged.projections.offers import for_batch, for_goal
from pi_dogged.projections.spend import Spent
from pi_dogged.projections.summary import Summary, add, row_of
from pi_dogged.projections.totals import Filters, spend_by_day
from rig.batch_sim import BatchSim


def state_of(status, reason="why", question="", **host):
    goal = Goal("g", "Fix it", status, reason, iteration=10 * (status == "exhausted"), question=question)
    return State(host=f.SessionOpened(**host), branch=Branch(goal=goal))


def row(status, name="s", time=1, reason="why", question="", **summary):
    return row_of(Summary(name, "/shop", updated=time, **summary), Place("s/1", 1), state_of(status, reason, question))


def kinds(rows, batches=(), live=(), dismissed=None):
    found = inbox(rows, batches, live=live, waiting=(), dismissed=dismissed or {})
    return [item.kind for item in (*found.needs, *found.ready)]


@pytest.mark.parametrize("status", ["exhausted", "over_budget", "stuck", "blocked", "paused", "passed"])
def test_an_item_stays_until_it_is_dropped_dismissed_or_passed_later(status):
    assert kinds([row(status)]) == [status]
    assert kinds([row(status, is_dropped=True)]) == kinds([row(status, is_imported=True)]) == []
    assert kinds([row("passed", "later", 2), row(status)]) == ["passed"]
    assert kinds([row(status, time=2), row("passed", "earlier")])[0] == status
    found = inbox([row(status)], (), live=(), waiting=(), dismissed={})
    marks = {item.name: item.mark for item in (*found.needs, *found.ready)}
    assert (kinds([row(status, time=9)], dismissed=marks), kinds([row(status, tokens=5)], dismissed=marks)) == (
        [],
        [status],
    )


def test_questions_come_first_and_what_the_user_stopped_needs_nobody():
    rows = [
        row("running", "a", 5),
        row("stopped", "b", 4, GAVE_UP),
        row("stopped", "c"),
        row("blocked", "d", question="?"),
    ]
    assert kinds(rows) == ["question", "abandoned", "gave_up"]
    assert kinds(rows, live={"a"}) == ["question", "gave_up"]


def test_a_batch_speaks_for_what_only_its_resume_can_mend():
    sim = BatchSim("- Add a\n- Add b\n")
    assert (kinds([], [sim.batch]), kinds([], [sim.batch], live={"batch-1"})) == (["abandoned"], [])
    sim.pass_goal(0)
    sim.finish(1, "failed")
    assert (kinds([], [sim.batch]), batch_status(sim.batch)) == (["failed"], "partly_passed")


def test_a_failed_merge_is_no_pass_and_a_stopped_batch_no_failure():
    sim = BatchSim("- Add a\n- Add b\n", into="night")
    for status in ("passed", "passed", "stuck"):
        sim.finish(0, status)
    sim.send(b.PauseRequested("by the user", for_good=True))
    assert kinds([row("passed", sim.batch.goals[0].session)], [sim.batch]) == ["not_merged"]
    assert batch_status(sim.batch) == "stopped"


def test_a_paused_batch_that_is_stopped_leaves_the_inbox_with_its_goals():
    sim = BatchSim("- Add a\n- Add b\n")
    sim.claim(0)
    sim.send(b.PauseRequested("Ctrl+C"))
    sim.finish(0, "paused")
    rows = [row("paused", sim.batch.goals[0].session)]
    assert (kinds(rows, [sim.batch]), batch_name(sim.batch)) == (["paused"], "Add a, and 1 more")
    assert for_batch(sim.batch, live=False, is_waiting=False).actions == ("resume", "stop")
    sim.send(b.PauseRequested("by the user", for_good=True))
    assert (kinds(rows, [sim.batch]), for_batch(sim.batch, live=False, is_waiting=False).actions) == ([], ())


@pytest.mark.parametrize(
    ("status", "actions", "limits"),
    [
        ("exhausted", ("resume", "reply", "drop"), {"--max-iterations": "20"}),
        ("paused", ("resume", "reply", "stop", "drop"), {}),
        ("passed", ("reply", "pr", "drop"), {}),
    ],
)
def test_every_ending_has_a_way_on(status, actions, limits):
    offer = for_goal(state_of(status), live=False, is_open=False, is_aside=True, has_branch=True, is_dropped=False)
    assert (offer.actions, offer.limits) == (actions, limits)


def test_spend_falls_on_the_day_of_the_reader_s_zone_even_one_that_is_no_whole_hour_ahead():
    kathmandu = timezone(timedelta(hours=5, minutes=45))
    midnight, summary = datetime(2026, 6, 2, tzinfo=kathmandu).timestamp(), Summary("s")
    for after, model in ((-1, "a"), (0, "a"), (1, "a"), (2, "b")):
        add(summary, Record("s/1", 1, midnight + after, f.TurnEnded(model, tokens=10, cost=0.1)))

    def days(start):
        return spend_by_day([summary], start, lambda time: datetime.fromtimestamp(time, kathmandu).date())

    second = {date(2026, 6, 2): {"a": Spent(20, 0.2), "b": Spent(10, 0.1)}}
    assert days(0) == {date(2026, 6, 1): {"a": Spent(10, 0.1)}} | second
    assert days(midnight) == second


def test_every_filter_has_to_let_a_session_through():
    filters, now = Filters("/shop", "stuck", "12h"), 100_000
    assert filters.lets_through("/shop", "stuck", now - 43_200, now)
    assert not filters.lets_through("/shop", "stuck", now - 43_201, now)
    assert not filters.lets_through("/shopping", "stuck", now, now)
    assert not filters.lets_through("/shop", "passed", now, now)
