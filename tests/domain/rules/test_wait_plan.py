"""No request is wasted: Pi's own retries, billed errors, overflows and routers."""

import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.outputs.effects import SetModel, effects
from pi_dogged.domain.outputs.replies import reply
from rig.sim import START, WINDOWS, Sim, kinds

LIMIT = "429 try again in 20s"
ROUTED = {"model": "a/one", "router": "p/main"}


def test_pis_own_retry_is_held_for_a_stated_wait_and_needs_no_dot():
    sim = Sim()
    sim.fail_and_let_pi_retry(LIMIT)
    assert 20 < sim.wait_s < 22.2
    assert kinds(sim.sit_out_wait()) == ["wait.ended"]
    assert "outage.ended" in kinds(sim.reply())


@pytest.mark.parametrize(
    ("options", "error"),
    [({}, "503 down"), ({"enabled": False}, LIMIT), ({"answered": False}, LIMIT), ({}, "prompt is too long")],
)
def test_pis_own_retry_is_left_alone_where_the_watchdog_has_no_reason_to_wait(options, error):
    sim = Sim(**options)
    assert not {"wait.started", "retry.declined"} & set(kinds(sim.fail_and_let_pi_retry(error)))


def test_a_wait_that_pis_own_backoff_has_outlasted_is_not_made_again():
    sim = Sim()
    sim.turn(stop_reason="error", error="429 try again in 1s")
    sim.send(f.AgentEnded())
    sim.pass_time(2)
    assert "wait.started" not in kinds(sim.send(f.RetryStarted(WINDOWS)))


def test_a_fallback_comes_before_holding_pis_retry():
    sim = Sim(fallback_models=("p/spare",))
    sim.fail_and_let_pi_retry("429 try again in 50 minutes")
    assert (sim.state.agent.model, sim.state.wait, sim.events(d.ContinuationSent)) == ("p/spare", None, [])


def test_giving_up_ends_a_held_retry():
    sim = Sim(give_up_after_ms=5000)
    sim.fail_and_let_pi_retry(LIMIT)
    assert kinds(sim.pass_time(5)) == ["wait.ended", "abort.requested", "retry.declined"]


@pytest.mark.parametrize(
    ("error", "tokens", "ceiling"),
    [("Something odd, id req_{}", 500, 900), ("503 try again in 1s", 500, 900), ("Something odd, id req_{}", 0, 30)],
)
def test_an_error_that_is_billed_and_repeats_backs_off_to_the_slow_ceiling(error, tokens, ceiling):
    sim = Sim()
    for number in range(12):
        sim.fail(error.format(number), tokens=tokens)
        last = sim.wait_s
        sim.sit_out_wait()
    assert 0.9 * ceiling <= last <= ceiling
    assert ("wait.started" in kinds(sim.fail_and_let_pi_retry(error, tokens=tokens))) == (tokens > 0 and "503" in error)


def test_a_refusal_is_known_by_its_stop_reason_whatever_its_words():
    sim = Sim()
    sim.fail("This is overloaded with danger, try again in 5s", refused=True)
    assert (sim.state.wait.kind, sim.state.wait.source) == ("invalid_request", "backoff")


@pytest.mark.parametrize(
    ("error", "enabled", "overflow"),
    [("prompt is too long", True, True), ("prompt is too long", False, False), ("503", True, False)],
)
def test_pi_is_told_of_an_overflow(error, enabled, overflow):
    sim = Sim(enabled=enabled)
    sim.turn(stop_reason="error", error=error)
    assert reply(sim.transition.fact, sim.transition).overflow == overflow


def test_the_thinking_level_of_the_first_model_comes_back_with_it():
    sim = Sim(fallback_models=("p/spare", "q/large"))
    for thinking in ("high", "off"):
        sim.turn(stop_reason="error", error="429 try again in 10 minutes")
        sim.send(f.AgentEnded())
        sim.send(f.AgentStopped(windows=WINDOWS, thinking=thinking))
    sim.reply()
    sim.pass_time(700)
    assert SetModel("p/main", "high") in effects(sim.transition)


def test_behind_a_router_a_limit_is_the_real_models_and_the_router_gets_one_try():
    sim = Sim()
    sim.fail("429 try again in 50 minutes", **ROUTED)
    assert [event.model for event in (*sim.events(d.ErrorClassified), *sim.events(d.LimitLearned))] == ["a/one"] * 2
    assert (sim.wait_s < 2, sim.state.wait.model) == (True, "p/main")
    sim.sit_out_wait()
    sim.limits = {"a/one": f.KnownLimit(START + 3000)}
    sim.fail("429 try again in 50 minutes", **ROUTED)
    assert sim.wait_s > 3000
