import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from rig.sim import START, Sim, kinds

ERRORS = {
    "transient": "503 down",
    "rate_limit": "429 slow down",
    "usage_limit": "429 monthly usage limit reached",
    "auth": "401 invalid api key",
    "billing": "402 out of credits",
    "context_overflow": "prompt is too long",
    "invalid_request": "400 bad request",
}
SPARE = ("p/spare",)


def waits(sim, error, count):
    found = []
    for _ in range(count):
        sim.fail(error)
        found.append(sim.wait_s)
        sim.sit_out_wait()
    return found


@pytest.mark.parametrize(("kind", "error"), ERRORS.items())
def test_waits_double_up_to_the_kinds_ceiling_and_never_stop(kind, error):
    sim = Sim()
    ceiling = 30 if kind in ("transient", "rate_limit") else 900
    for attempt, wait in enumerate(waits(sim, error, 80)):
        plain = min(2**attempt, ceiling)
        assert 0.9 * plain - 0.001 <= wait <= min(1.2 * plain, ceiling) + 0.001
    assert {event.wait.kind for event in sim.events(d.WaitStarted)} == {kind}
    assert [event.number for event in sim.events(d.ContinuationSent)] == list(range(1, 81))


def test_waits_differ_between_sessions():
    assert len({waits(Sim(session=name), "503", 1)[0] for name in "abcdefgh"}) > 5


def test_a_success_resets_the_pace():
    sim = Sim()
    waits(sim, "503", 5)
    assert "outage.ended" in kinds(sim.reply())
    assert waits(sim, "503", 1)[0] < 1.21


def test_ten_seconds_of_a_bad_key_cost_at_most_six_requests():
    sim = Sim()
    while sim.now < START + 10:
        waits(sim, ERRORS["auth"], 1)
    assert len(sim.events(f.TurnEnded)) == 4


@given(st.floats(0.001, 3500), st.integers(0, 50), st.text("abc", min_size=1, max_size=4))
def test_a_stated_wait_is_kept_and_overrun_by_under_two_seconds_and_a_percent(stated, waiters, session):
    sim, stated = Sim(session=session), round(stated, 3)
    sim.limits = {"p/main": f.KnownLimit(START + 5, waiters)}
    sim.fail(f"429 try again in {stated:.3f}s")
    assert stated < sim.wait_s < 0.9 * (2 + stated / 100) + stated
    assert sim.pass_time(stated) == []
    assert kinds(sim.sit_out_wait()) == ["wait.ended", "continuation.sent"]


def test_a_tiny_stated_wait_is_no_licence_to_hammer():
    assert min(waits(Sim(), "429 try again in 5ms", 10)) >= 1


def test_a_wait_of_weeks_is_probed_hourly():
    sim = Sim()
    sim.fail("429 usage limit reached, resets in 30 days")
    assert sim.pass_time(3599) == []
    assert sim.pass_time(1)[0] == d.WaitEnded("probe")
    assert "limit.lifted" in kinds(sim.turn(limit_learned=START))


@pytest.mark.parametrize(
    ("learned", "lifted"), [(START - 61, True), (START - 5, False), (START + 1, False), (None, False)]
)
def test_a_success_in_any_pi_lifts_a_limit_that_is_not_brand_new(learned, lifted):
    assert ("limit.lifted" in kinds(Sim().turn(limit_learned=learned))) == lifted


def test_a_model_that_pi_refuses_is_not_tried_again_at_once():
    sim = Sim(fallback_models=SPARE)
    sim.fail("429 try again in 50 minutes")
    sim.send(f.ModelRefused("p/spare", kept="p/main"))
    sim.fail("429 try again in 50 minutes")
    assert (sim.state.wait.model, sim.wait_s > 3000) == ("p/main", True)


def test_a_wait_that_the_machine_slept_through_ends_once():
    sim = Sim()
    sim.fail("429 try again in 10 minutes")
    sim.now += 86_400
    assert kinds(sim.pass_time(0)) == ["wait.ended", "continuation.sent"]


def test_pis_that_share_a_limit_come_back_apart():
    deadlines = []
    for waiters in range(5):
        sim = Sim(session=str(waiters))
        sim.limits = {"p/main": f.KnownLimit(START + 600, waiters)}
        sim.fail(ERRORS["rate_limit"])
        deadlines.append(sim.wait_s)
    assert 600 < min(deadlines) < max(deadlines) < 608
    assert all(b - a > 0.3 for a, b in itertools.pairwise(sorted(deadlines)))


def test_a_shared_limit_says_nothing_about_another_kind_of_error():
    sim = Sim()
    sim.limits = {"p/main": f.KnownLimit(START + 600)}
    assert waits(sim, "503", 1)[0] < 2


@pytest.mark.parametrize(("kind", "ends"), [("auth", True), ("rate_limit", False)])
def test_new_credentials_end_only_a_wait_for_auth(kind, ends):
    sim = Sim()
    sim.fail(ERRORS[kind])
    assert bool(sim.send(f.CredentialsChanged())) == ends


def test_giving_up_comes_on_time_even_in_a_longer_wait():
    sim = Sim(give_up_after_ms=60_000).start_goal()
    sim.fail("429 try again in 30 minutes")
    assert sim.pass_time(59) == []
    assert kinds(sim.pass_time(1)) == ["wait.ended", "abort.requested", "retry.declined", "goal.ended"]
    assert (sim.status, "giveUpAfterMs" in sim.goal.reason) == ("blocked", True)


@pytest.mark.parametrize(("mode", "exit_code"), [("print", 1), ("json", None)])
def test_a_run_that_settles_with_its_error_hidden_exits_as_pi_would_have(mode, exit_code):
    sim = Sim()
    sim.send(f.SessionOpened(mode=mode))
    sim.turn(stop_reason="error", error="503 down")
    for fact in (f.AgentEnded(), f.AgentStopped(), f.AgentSettled()):
        sim.send(fact)
    assert sim.state.exit_code == exit_code
    sim.reply()
    assert sim.state.exit_code is None


def test_an_outage_that_the_user_broke_off_is_not_held_against_the_next():
    sim = Sim(give_up_after_ms=60_000)
    sim.fail()
    sim.send(f.AgentAborted())
    sim.send(f.AgentSettled(aborted=True))
    sim.pass_time(3600)
    sim.fail()
    assert sim.state.wait.attempt == 1


@pytest.mark.parametrize(("kind", "error"), ERRORS.items())
def test_the_start_of_a_conversation_is_retried_only_for_a_goal_and_a_passing_error(kind, error):
    assert "wait.started" not in kinds(Sim(answered=False).fail(error))
    sim = Sim(answered=False).start_goal()
    sim.fail(error)
    assert sim.status == ("waiting" if kind in ("transient", "rate_limit", "usage_limit") else "blocked")


def test_an_error_runs_no_check_and_spends_no_iteration():
    sim = Sim().start_goal()
    waits(sim, "503", 20)
    assert (sim.goal.iteration, sim.events(d.CheckStarted)) == (0, [])


@pytest.mark.parametrize(
    ("stop_reason", "aborted", "waits"), [("error", True, False), ("aborted", False, True), ("length", False, False)]
)
def test_the_signal_is_trusted_over_the_stop_reason(stop_reason, aborted, waits):
    sim = Sim()
    sim.turn(stop_reason=stop_reason, aborted=aborted, error="Request was aborted")
    assert ("wait.started" in kinds(sim.stop())) == waits


@pytest.mark.parametrize("error", [*(ERRORS[kind] for kind in ("usage_limit", "billing", "auth")), "429 retry in 61s"])
def test_a_hopeless_error_switches_model_at_once(error):
    sim = Sim(fallback_models=SPARE)
    sim.fail(error)
    assert (sim.state.agent.model, sim.state.wait, len(sim.events(d.ContinuationSent))) == ("p/spare", None, 1)


@pytest.mark.parametrize("error", ["503", "429 retry in 59s", ERRORS["invalid_request"]])
def test_other_errors_switch_after_three_in_a_row(error):
    sim = Sim(fallback_models=SPARE)
    waits(sim, error, 2)
    assert sim.state.agent.model == "p/main"
    sim.fail(error)
    assert sim.state.agent.model == "p/spare"


def test_the_first_model_returns_when_its_wait_is_over():
    sim = Sim(fallback_models=SPARE)
    sim.fail("429 try again in 10 minutes")
    sim.reply()
    assert sim.pass_time(600) == []
    assert sim.pass_time(8) == [d.ModelSwitched("p/main", "p/spare", "its wait is over")]


def test_a_model_that_the_user_picks_stands():
    sim = Sim(fallback_models=SPARE)
    sim.fail("429 try again in 10 minutes")
    sim.reply()
    sim.send(f.ModelChanged("q/large"))
    assert (sim.pass_time(86_400), sim.state.agent.model) == ([], "q/large")


def test_with_every_model_limited_the_soonest_is_waited_for():
    sim = Sim(fallback_models=SPARE)
    sim.fail("429 try again in 10 minutes")
    sim.fail("429 try again in 50 minutes")
    assert 600 < sim.wait_s < 608
    sim.sit_out_wait()
    assert sim.state.agent.model == "p/main"


def test_fallbacks_that_all_fail_are_still_paced():
    sim = Sim(fallback_models=("p/spare", "q/large"))
    while sim.now < START + 86_400:
        sim.fail(ERRORS["auth"])
        if sim.state.wait:
            sim.sit_out_wait()
    assert len(sim.events(f.TurnEnded)) < 3.5 * 86_400 / 900


def test_an_overflow_wants_a_larger_window_and_returns_after_a_compaction():
    sim = Sim(fallback_models=SPARE)
    assert waits(sim, ERRORS["context_overflow"], 12)[-1] > 800
    assert sim.state.agent.model == "p/main"
    assert [event.new_cause for event in sim.events(d.WaitStarted)].count(True) == 1

    sim = Sim(fallback_models=("p/spare", "q/large"))
    sim.fail(ERRORS["context_overflow"])
    sim.reply()
    assert (sim.pass_time(86_400), sim.state.agent.model) == ([], "q/large")
    sim.send(f.AgentCompacted())
    assert sim.state.agent.model == "p/main"
