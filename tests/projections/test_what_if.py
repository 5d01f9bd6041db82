import pytest
from msgspec.structs import replace

from pi_dogged.domain.events import decisions as d
from pi_dogged.projections.limits import known_limits
from pi_dogged.projections.totals import totals
from pi_dogged.projections.what_if import Saving, first_divergence
from rig.folds import summarize
from rig.sim import START, Sim, kinds


def a_night(**settings):
    """Four runs of a minute and 100 tokens each, with an outage before the third."""
    sim = Sim(review="never", **settings).start_goal()
    for number in range(4):
        if number == 2:
            sim.fail("429 try again in 10 minutes")
            sim.pass_time(610)
        sim.pass_time(60)
        sim.tree, sim.exits = f"tree {number}", {"t": int(number < 3)}
        sim.reply()
        if sim.status != "running":
            break
    return sim


def what_if(sim, **changes):
    return first_divergence(sim.records, lambda settings: replace(settings, **changes))


@pytest.mark.parametrize("changes", [{}, {"max_iterations": 3}, {"max_tokens": 1000}, {"check_timeout_ms": 501}])
def test_a_setting_that_never_mattered_changes_nothing(changes):
    assert what_if(a_night(), **changes) is None


@pytest.mark.parametrize(
    ("changes", "status", "saved"),
    [
        ({"max_tokens": 200}, "over_budget", Saving(200, 0.2, 730, iterations=1, requests=3)),
        ({"max_iterations": 2}, "exhausted", Saving(100, 0.1, 60, requests=1)),
        ({"max_duration_ms": 90_000}, "over_budget", Saving(300, 0.3, 759.998, iterations=2, requests=4)),
        ({"enabled": False}, "blocked", Saving(200, 0.2, 730, iterations=1, requests=2)),
        ({"give_up_after_ms": 10_000}, "blocked", Saving(200, 0.2, 720, iterations=1, requests=2)),
    ],
)
def test_a_tighter_limit_ends_earlier_and_saves_the_rest(changes, status, saved):
    found = what_if(a_night(), **changes)
    # The report that the ending replaces is saved too.
    saved.iterations += any(isinstance(event, d.ContinuationSent) for event in found.actual)
    assert (found.state.status, found.saved) == (status, saved)


def test_a_looser_limit_claims_nothing_about_what_would_follow():
    found = what_if(a_night(max_iterations=1), max_iterations=5)
    assert (kinds(found.actual)[-1], kinds(found.instead)[-1]) == ("goal.ended", "continuation.sent")
    assert (found.state.status, found.saved) == ("running", None)


def test_a_shorter_timeout_would_have_cut_a_check():
    assert what_if(a_night(), check_timeout_ms=100).instead[0].result.timed_out


def test_a_fallback_would_have_taken_over():
    assert what_if(a_night(), fallback_models=("p/spare",)).state.agent.model == "p/spare"


def test_totals_add_up_errors_time_lost_and_checks():
    found = totals([summarize("s", a_night().records)] * 2)
    (error,), (check,) = found.errors, found.slowest
    assert (found.tokens, error.provider, error.kind, error.errors) == (800, "p", "rate_limit", 2)
    assert error.seconds_lost == 2 * 670
    assert (check.runs, check.failures, check.total_ms, found.flakiest) == (8, 6, 4000, [])


def test_a_limit_is_known_until_it_passes_or_is_lifted():
    sim = Sim()
    sim.fail("429 try again in 10 minutes")
    known = known_limits(sim.records, START, "other/1")["p/main"]
    assert (known.until, known.waiters) == (START + 600, 1)
    assert known_limits(sim.records, START, sim.stream)["p/main"].waiters == 0
    assert known_limits(sim.records, START + 601, "other/1") == {}
    sim.type("/watchdog now")
    sim.turn(limit_learned=known.learned)
    assert known_limits(sim.records, START, "other/1") == {}
