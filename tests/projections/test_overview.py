from datetime import date, datetime, timedelta, timezone

import pytest

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Place, Record
from pi_dogged.domain.events.branch import Branch, Goal
from pi_dogged.domain.events.evidence import Assessment, Doubt, Evidence, Review
from pi_dogged.domain.state.model import State
from pi_dogged.projections.attention import Need, actions, need_of
from pi_dogged.projections.spend import Spent
from pi_dogged.projections.summary import Summary, add, row_of
from pi_dogged.projections.totals import Filters, spend_by_day

DOUBT = Doubt("nothing_fixed", "no test was fixed", hard=False)


def state_of(status, assessment=None, **host):
    goal = Goal("g", "Fix it", status, "why", evidence=Evidence(assessment=assessment))
    return State(host=f.SessionOpened(**host), branch=Branch(goal=goal))


@pytest.mark.parametrize(
    ("status", "assessment", "need"),
    [
        ("blocked", None, Need("blocked", "why")),
        ("stuck", None, Need("stuck", "why")),
        ("passed", Assessment((DOUBT,), Review(True, "fine", "m")), Need("review", "fine")),
        ("passed", Assessment((DOUBT,)), Need("doubt", "no test was fixed")),
        ("passed", Assessment(), None),
        ("stopped", Assessment((DOUBT,), Review(False, "no", "m")), None),
    ],
)
def test_what_needs_a_person(status, assessment, need):
    assert need_of(row_of(Summary("s"), Place("s/1", 1), state_of(status, assessment))) == need


@pytest.mark.parametrize(
    ("status", "host", "offered"),
    [
        ("stuck", {"supervised": True}, ["resume"]),
        ("running", {"supervised": True}, ["resume"]),
        ("passed", {"supervised": True}, []),
        ("paused", {}, []),
        ("paused", {"supervised": True, "batch": "batch-1"}, []),
    ],
)
def test_only_an_unattended_goal_of_its_own_can_be_resumed(status, host, offered):
    assert actions(state_of(status, **host), live=False) == offered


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
