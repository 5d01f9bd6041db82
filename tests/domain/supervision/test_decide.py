import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.supervision import decide as s
from pi_dogged.domain.supervision.decide import Setbacks
from rig.sim import START, Sim, kinds

AT_WORK = s.Progress(begun=True, pi_has_started=True)
KILLED = s.Exited("it was killed", -9, "Pi was killed by SIGKILL", "oom")
SILENCE = "nothing happened for 10s while waiting for the model"


def step(pi, after_s=0, progress=AT_WORK, sim=None):
    return s.next_step((sim or Sim().start_goal()).state, progress, pi, START + after_s, stall_s=10)


@pytest.mark.parametrize(
    ("pi", "after_s", "expected"),
    [
        (s.Watching(START), 9.9, s.Wait()),
        (s.Watching(START), 10, s.Interrupt(SILENCE)),
        (s.Interrupting(START, "silence"), 5, s.Wait()),
        (s.Interrupting(START, "silence"), 5.1, s.Replace("silence, and Pi had to be replaced")),
        (s.Requesting(START), 10, s.Wait()),
        (s.Requesting(START), 10.1, s.Replace("Pi stopped answering, and was replaced")),
        (KILLED, 0, s.Restart(0.25, "it was killed")),
    ],
)
def test_the_step_for_a_live_loop(pi, after_s, expected):
    assert step(pi, after_s) == expected


@pytest.mark.parametrize("pi", [s.Watching(0), s.Interrupting(0, "silence"), KILLED])
def test_a_loop_that_has_ended_is_neither_interrupted_nor_restarted(pi):
    sim = Sim().start_goal(t=0)
    sim.reply()
    assert step(pi, sim=sim) == s.Finish()


def test_a_first_start_gets_a_minute_and_only_a_kill_gets_it_another_try():
    def first(pi, after_s=0):
        return step(pi, after_s, s.Progress(), Sim())

    assert [type(first(s.Requesting(START), after_s)) for after_s in (60, 61)] == [s.Wait, s.Replace]
    assert first(s.Exited("", 1, "Pi exited", "bad flag")) == s.GiveUp("Pi would not start. Pi exited.\nbad flag")
    assert first(KILLED) == s.Restart(0.25, "it was killed")


def test_giving_up_names_the_last_setback():
    died = step(KILLED, progress=s.Progress(True, True, Setbacks(deaths=5)))
    assert died == s.GiveUp("Pi died 6 times with no progress. Pi was killed by SIGKILL.\noom")
    stalled = step(s.Watching(START), 10, s.Progress(True, True, Setbacks(interruptions=49)))
    assert stalled == s.GiveUp(
        f"The work was interrupted 50 times without reaching the checks. The last time, {SILENCE}."
    )


def test_silence_is_excused_only_while_a_wait_or_a_check_can_last():
    sim = Sim().start_goal()
    assert s.stall_time(sim.state, START, 10) == START + 10
    sim.fail("429 try again in 5 days")
    assert s.stall_time(sim.state, START, 10) == START + 3600 + 10

    sim = Sim().start_goal()
    sim.holding = True
    sim.reply()
    sim.send(f.FilesInspected())
    assert s.stall_time(sim.state, START, 10) == START + 300 + 10


def test_a_stall_is_aborted_and_briefed_anew_without_a_pause():
    sim = Sim().start_goal()
    sim.send(f.AgentStarted())
    assert kinds(sim.send(f.CommandReceived("run recover", "runner", text="why"))) == [
        "abort.requested",
        "work.interrupted",
    ]
    sim.turn(stop_reason="aborted", aborted=True)
    assert (kinds(sim.stop()), sim.status) == (["goal.briefed"], "running")


def test_restarts_are_paced_and_end():
    assert [Setbacks(deaths).restart_delay_s for deaths in range(1, 6)] == [0.25, 0.5, 1, 2, 4]
    assert [Setbacks(deaths).reason_to_give_up for deaths in (5, 6)] == [None, "Pi died 6 times with no progress"]


def test_only_a_judged_gauntlet_run_makes_up_for_interruptions():
    setbacks = Setbacks()
    for _ in range(49):
        assert setbacks.after_death().reason_to_give_up is None
        setbacks = setbacks.after_death().after(d.WorkInterrupted("")).after(f.TurnEnded(tool_calls=1))
    assert ("50 times" in setbacks.reason_to_give_up, setbacks.restart_delay_s) == (True, 4)
    sim = Sim().start_goal()
    sim.reply()
    assert setbacks.after(*sim.events(d.GauntletJudged)) == Setbacks()


@pytest.mark.parametrize("pi", [s.Watching(START), s.Requesting(START), s.Interrupting(START, "silence")])
def test_a_suspend_is_no_silence(pi):
    progress = AT_WORK.looked(START).looked(START + 1000)
    assert step(pi, 1000, progress) == s.Wait()
    for tenth in range(1, 111):
        progress = progress.looked(START + 1000 + tenth / 10)
    assert step(pi, 1011, progress) != s.Wait()
