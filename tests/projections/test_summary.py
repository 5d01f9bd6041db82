import pytest
from msgspec.structs import replace

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.projections.summary import as_of
from rig.folds import summarize
from rig.sim import START, Sim


def in_a_wait():
    sim = Sim().start_goal()
    sim.fail("429 try again in 10 minutes")
    return sim


@pytest.mark.parametrize("death_was_journaled", [True, False])
def test_a_wait_that_a_new_pi_takes_up_is_lost_once_and_in_full(death_was_journaled):
    sim = in_a_wait()
    taken_up = Record("s/2", 1, START + 100, d.WaitStarted(sim.state.wait))
    death = [Record(sim.stream, 99, START + 100, f.SessionClosed("died"))] if death_was_journaled else []
    records = [*sim.records, *death, taken_up, replace(taken_up, time=START + 600, event=f.TurnStarted())]
    summary = as_of(summarize("s", records), START + 9000)
    assert [(tally.errors, tally.seconds_lost) for tally in summary.errors.values()] == [(1, 600)]


def test_an_open_wait_counts_until_now_or_its_planned_end():
    sim = in_a_wait()
    summary = summarize("s", sim.records)
    assert as_of(summary, START + 90).seconds_lost == 90
    assert as_of(summary, START + 9000).seconds_lost == pytest.approx(sim.wait_s)
