from pi_dogged.domain.events.facts import SessionOpened
from pi_dogged.domain.outputs.jobs import RunCheck
from pi_dogged.domain.state.model import State
from pi_dogged.feeder.job_runner import JobRunner
from pi_dogged.infra.config.home import Home
from rig.waiting import wait_until


def test_a_job_that_is_called_for_again_does_not_get_the_outcome_of_its_cancelled_run(tmp_path):
    outcomes, state = [], State(host=SessionOpened(str(tmp_path)))
    runner = JobRunner(Home(tmp_path, tmp_path, tmp_path / "dogged"), "s/1", lambda _, fact: outcomes.append(fact))
    job = RunCheck(0, 1, "t", "test -e begun || { touch begun; sleep 60; }", None, None)

    runner.run_only([job], state)
    wait_until((tmp_path / "begun").exists, "the check")
    runner.run_only([], state)
    runner.run_only([job], state)
    wait_until(lambda: any(fact.result.passed for fact in outcomes), "its second run")
    runner.finish(state)

    assert [fact.result.exit_code for fact in outcomes] == [0]
