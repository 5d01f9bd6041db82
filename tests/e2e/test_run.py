import json
import os
import resource
import shlex
import shutil
import signal
import sys
from xml.etree import ElementTree

import pytest

from pi_dogged.demo.model import call, fail, hang, say
from rig.waiting import wait_until
from rig.world import DOGGED

FIX = call("write", path="fixed", content="")
RUN = ("run", "the goal", "--check", "tests=echo '<why>'; test -f fixed")
ASKS = """
export default function (pi) {
  pi.on("session_start", (_, ctx) => ctx.ui.confirm("At the start?", ""));
  pi.on("tool_call", async (_, ctx) => void (await ctx.ui.select("Which?", ["a", "b"])));
}
"""
HOLDS_THE_START = """
import { existsSync } from "node:fs";
export default async function () {
  while (!existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 20));
}
"""
DIES = """
export default function (pi) {
  pi.on("turn_start", () => { console.error("out of cheese"); process.exit(9); });
}
"""


def finish(process):
    out, err = process.communicate(timeout=90)
    return process.returncode, err + out


def signal_pi(world, number):
    os.kill(world.events("session.opened")[-1].pid, number)


@pytest.mark.parametrize("installed", [True, False])
def test_it_passes_installed_or_not_and_sums_up(make_world, installed):
    world = make_world(fail(503, "down"), say(), FIX, say(), install=installed)
    world.commit_all()
    done = world.dogged(*RUN, "--", "--model", "scripted/spare")
    assert done.returncode == 0, done.stderr
    for line in ("Outcome        passed", "Files changed  fixed (added)", "lost to 1 provider error", "dogged report"):
        assert line in done.stdout
    assert "\x1b" not in done.stdout
    assert [request.model for request in world.requests] == ["spare"] * 4
    assert world.processes() == []
    world.dogged("install")
    assert "Status: passed" in world.pi("-p", "--continue", "/goal").stderr


def test_json_ends_on_the_line_that_replay_gives(make_world):
    world = make_world()
    done = world.dogged(*RUN, "--max-iterations", "1", "--json")
    *events, last = map(json.loads, done.stdout.splitlines())
    assert done.returncode == last["exit_code"] == 3
    assert world.replay().items() <= last.items()
    assert "continuation.sent" in [event["type"] for event in events]
    assert last["next"].endswith("--max-iterations 2")


@pytest.mark.parametrize(
    "flags",
    [
        *([flag, value] for flag in ("--max-iterations", "--max-cost", "--stall") for value in ("0", "-1", "abc", "")),
        ["--max-tokens", "1.5"],
        ["--max-cost", "nan"],
        ["--max-time", "0s"],
        ["--max-time", "1h30"],
        ["--set", "notifyCommand=\udcff"],
        ["--check", "no name"],
        ["--check", "empty="],
        ["--check", "tests=twice"],
        ["--protect", "../outside"],
        ["--set", "paralel=true"],
        ["--junit", "/dev/null/report.xml"],
        ["--", "--mode", "json"],
    ],
    ids=lambda flags: ascii(" ".join(flags)),
)
def test_a_bad_flag_exits_2_and_is_named(make_world, flags):
    world = make_world()
    done = world.dogged(*RUN, *flags)
    assert (done.returncode, world.requests, world.records()) == (2, [], [])
    assert flags[flags[0] == "--"] in done.stderr


def test_no_checks_or_bad_settings_exit_2_before_any_request(make_world):
    world = make_world()
    assert "no checks" in (none := world.dogged("run", "go")).stderr
    world.write(".pi/gauntlet.json", {"checks": {"t": "true"}})
    untrusted = world.dogged("run", "go", "--", "--no-approve")
    world.write(".pi/gauntlet.json", {"checks": {"t": 5}})
    assert "checks.t must be" in (bad_seed := world.dogged("run", "go")).stderr
    world.home.gauntlet_settings.write_text('{"maxIterations": 0}')
    assert "gauntlet.json: maxIterations must be" in (bad_settings := world.dogged(*RUN)).stderr
    assert [done.returncode for done in (none, untrusted, bad_seed, bad_settings)] == [2] * 4
    assert world.requests == []


def test_the_seed_is_printed_and_flags_replace_its_checks(make_world):
    world = make_world()
    world.write(".pi/gauntlet.json", {"checks": {"seeded": "echo from the seed"}, "protect": [".pi"]})
    out = world.dogged("run", "go").stdout
    assert out.index("seeded: echo from the seed") < out.index("✓ seeded")
    world.dogged("run", "go", "--check", "mine=true")
    assert ([check["name"] for check in world.replay()["checks"]], world.replay()["protect"]) == (["mine"], [".pi"])


def test_a_killed_pi_is_restarted_with_its_counters_and_the_model_is_told(make_world):
    world = make_world(say(), call("bash", command="sleep 603"), FIX, say())
    run = world.spawn(*DOGGED, *RUN)
    tool = wait_until(lambda: [p for p in world.processes("sleep 603") if p.name() == "sleep"], "the tool")[0]
    world.await_event("agent.tool_started")
    signal_pi(world, signal.SIGKILL)
    world.await_requests(3)
    assert tool not in world.processes()
    assert finish(run)[0] == 0
    assert "Pi was killed by SIGKILL while running the bash tool" in world.requests[2].user_texts[-1]
    state = world.replay()
    assert (state["iteration"], state["tokens"], len(world.session_files())) == (1, 400, 1)
    assert world.events("goal.paused") == []


def test_a_pending_wait_outlasts_a_crash_and_is_no_stall(make_world):
    world = make_world(fail(429, "try again in 6s"), FIX, say())
    run = world.spawn(*DOGGED, *RUN, "--stall", "3s")
    world.await_event("wait.started")
    signal_pi(world, signal.SIGKILL)
    assert finish(run)[0] == 0
    assert world.requests[1].received - world.requests[0].received >= 6
    assert (len(world.events("continuation.sent")), len(world.events("work.interrupted"))) == (1, 1)


@pytest.mark.parametrize("stuck", [hang(), call("bash", command="sleep 604")], ids=["turn", "tool"])
def test_a_stall_is_aborted_in_the_same_pi_but_a_slow_check_is_not(make_world, stuck):
    world = make_world(stuck, say())
    done = world.dogged("run", "go", "--check", "slow=sleep 4", "--stall", "3s")
    assert done.returncode == 0, done.stdout
    assert "nothing happened for 3s" in world.requests[1].user_texts[-1]
    assert (len(world.events("session.opened")), len(world.requests)) == (1, 2)


def test_a_frozen_pi_is_replaced(make_world):
    world = make_world(hang(), FIX, say())
    run = world.spawn(*DOGGED, *RUN, "--stall", "3s")
    world.await_requests(1)
    signal_pi(world, signal.SIGSTOP)
    code, said = finish(run)
    assert (code, world.processes()) == (0, [])
    assert "Pi had to be replaced" in said


def test_a_pi_that_keeps_dying_ends_the_run_with_its_own_error(make_world):
    world = make_world(env={"PI_GAUNTLET_NOTIFY_COMMAND": "cat >> told"})
    done = world.dogged(*RUN, "--", "-e", world.write("../dies.ts", DIES))
    assert done.returncode == 1
    assert "Pi exited with code 9.\nout of cheese" in done.stderr
    told = json.loads((world.project / "told").read_text())
    assert (world.replay()["status"], told["status"], told["exit_code"]) == ("paused", "paused", 1)
    assert told["failure"].startswith("Pi died 6 times")


def test_a_pi_that_will_not_start_says_why(make_world):
    done = make_world().dogged(*RUN, "--", "--no-such-flag")
    assert done.returncode == 1
    assert "no-such-flag" in done.stderr


def test_nobody_is_asked_anything(make_world):
    world = make_world(call("gauntlet", action="remove_check", name="tests"), FIX, say())
    assert world.dogged(*RUN, "--", "-e", world.write("../asks.ts", ASKS)).returncode == 0
    assert "there is no user to ask" in world.requests[1].texts("tool")[0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_runner_leaves_nothing_running_and_resume_carries_on(make_world, number):
    world = make_world(say(), call("bash", command="sleep 605"), hang())
    run = world.spawn(*DOGGED, *RUN, "--max-iterations", "7", "--", "--model", "scripted/spare")
    world.await_process("sleep 605")
    run.send_signal(number)
    code, said = finish(run)
    world.await_no_process()
    state = world.replay()
    assert (state["status"], state["iteration"]) == ("paused", 1)
    if number != signal.SIGKILL:
        assert (code, said.splitlines()[-1].split()) == (7, ["Next", "dogged", "run", "--resume", state["session"]])
        assert len(world.requests) == 2

    asked = len(world.requests)  # A killed runner's tool may end before its Pi, which then asks once more.
    world.model.script[asked:] = [FIX, say()]
    assert world.dogged("run", "--resume", state["session"][:8]).returncode == 0
    assert (world.replay()["iteration"], world.replay()["max_iterations"]) == (1, 7)
    assert world.requests[-1].model == "spare"
    assert world.dogged("run", "--resume").returncode == 0
    assert len(world.requests) == asked + 2


def test_resume_after_everything_was_killed_at_once_keeps_the_wait(make_world):
    world = make_world(fail(429, "try again in 5s"), FIX, say())
    world.spawn(*DOGGED, *RUN)
    world.await_event("checkpoint.saved", 4)
    processes = world.processes()
    for step in ("suspend", "kill"):
        for process in processes:
            getattr(process, step)()
    world.await_no_process()
    assert world.replay()["status"] == "waiting"
    hint = f"To carry on: dogged run --resume {world.replay()['session']}"
    assert [hint in world.dogged(command).stdout for command in ("sessions", "replay")] == [True, True]
    assert world.dogged("run", "--resume").returncode == 0
    assert world.requests[1].received - world.requests[0].received >= 5


def test_killing_the_runner_ends_a_frozen_pi_too(make_world):
    world = make_world(hang())
    run = world.spawn(*DOGGED, *RUN)
    world.await_requests(1)
    signal_pi(world, signal.SIGSTOP)
    run.kill()
    world.await_no_process()


def test_resume_needs_a_spent_limit_raised(make_world):
    world = make_world(say(), say(), FIX, say())
    assert world.dogged(*RUN, "--max-iterations", "1").returncode == 3
    refused = world.dogged("run", "--resume")
    assert (refused.returncode, len(world.requests)) == (3, 2)
    assert "Raise maxIterations" in refused.stderr
    assert world.dogged("run", "--resume", "--max-iterations", "2").returncode == 0


def test_a_second_runner_on_a_session_is_refused(make_world):
    world = make_world(hang())
    world.spawn(*DOGGED, *RUN)
    world.await_requests(1)
    done = world.dogged("run", "--resume")
    assert (done.returncode, len(world.requests)) == (2, 1)
    assert "already working" in done.stderr
    assert "Pause it first" in world.dogged("restore").stderr
    assert "is gone" not in world.dogged("sessions").stdout


def test_resume_is_refused_while_a_pi_runs_the_loop_but_not_while_one_only_has_it_open(make_world):
    world = make_world(hang(), FIX, say())
    pi = world.spawn("pi", "-p", "/gauntlet add t test -f fixed", "/goal g")
    world.await_requests(1)
    refused = world.dogged("run", "--resume")
    assert (refused.returncode, f"pid {pi.pid}" in refused.stderr, len(world.requests)) == (2, True, 1)
    pi.kill()
    world.await_no_process()
    world.rpc("--continue")
    world.await_event("branch.entered", 2)
    assert world.dogged("run", "--resume").returncode == 0


def test_new_checks_on_a_passed_goal_replace_the_old_and_are_run(make_world):
    world = make_world(FIX, say())
    assert world.dogged(*RUN).returncode == 0
    assert world.dogged("run", "--resume", "--check", "lint=false", "--max-iterations", "1").returncode == 3
    assert [(check["name"], check["exit_code"]) for check in world.replay()["checks"]] == [("lint", 1)]


def test_a_refused_run_leaves_no_old_junit_and_hides_no_session(make_world):
    world = make_world(say(), say(), FIX, say())
    world.dogged(*RUN, "--max-iterations", "1", "--junit", "j.xml")
    assert "-- --approve" in world.dogged("run", "oops", "--junit", "j.xml").stderr
    assert ((world.project / "j.xml").exists(), world.replay()["goal"]) == (False, "the goal")
    world.pi("-p", "/watchdog")
    assert world.dogged("run", "--resume", "--max-iterations", "2").returncode == 0


def test_restore_from_another_folder_needs_the_session_named(make_world):
    world = make_world(FIX, say())
    world.commit_all()
    assert f"in {world.project}" in world.dogged(*RUN).stdout
    refused = world.dogged("restore", "0", cwd=world.root)
    assert (refused.returncode, (world.project / "fixed").exists()) == (2, True)
    assert f"changed in {world.project}" in world.dogged("restore", world.replay()["session"], "0", cwd="/").stdout
    (world.project / "inner").mkdir()
    assert world.dogged("restore", "--undo", cwd=world.project / "inner").returncode == 0
    assert (world.project / "fixed").exists()


def test_stalls_that_never_reach_the_checks_end_the_run(make_world):
    world = make_world(hang())
    impatient = (
        "from pi_dogged.domain.supervision import decide; decide.INTERRUPTIONS_WITHOUT_VERDICT = 3;"
        "import pi_dogged.cli.__main__"
    )
    done = world.run(sys.executable, "-c", impatient, *RUN, "--stall", "3s")
    assert (done.returncode, world.replay()["status"]) == (1, "paused")
    assert "interrupted 3 times without reaching the checks" in done.stderr


def test_output_that_nobody_reads_holds_up_neither_a_stall_nor_a_signal(make_world):
    world = make_world(hang())
    unread, full = os.pipe()
    os.set_blocking(full, False)
    os.write(full, bytes(2**20))
    os.set_blocking(full, True)
    run = world.spawn(*DOGGED, *RUN, "--json", "--stall", "2s", "--junit", "j.xml", stdout=full, stderr=full)
    world.await_requests(2)
    run.terminate()
    assert (run.wait(60), (world.project / "j.xml").exists()) == (7, True)
    os.close(unread)
    os.close(full)


def test_a_full_disk_still_ends_with_the_outcome_junit_and_notification(make_world):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    world = make_world(env={"PI_GAUNTLET_STUCK_AFTER": "0", "PI_GAUNTLET_NOTIFY_COMMAND": "cat > told"})
    done = world.dogged(*RUN, "--json", "--junit", "j.xml", "--max-iterations", "500", preexec_fn=limit_files)
    last = json.loads(done.stdout.splitlines()[-1])
    assert done.returncode == last["exit_code"] == json.loads((world.project / "told").read_text())["exit_code"] == 1
    assert ElementTree.parse(world.project / "j.xml").find(".//failure") is not None
    assert world.processes() == []


def test_the_next_command_raises_every_spent_limit_and_finds_the_agent_folder(make_world):
    world = make_world(say(), say(), FIX, say())
    other = shutil.copytree(world.home.agent, world.root / "other agent")
    done = world.dogged(*RUN, "--max-iterations", "1", "--max-tokens", "200", "--json", "--", "--agent-dir", other)
    if world.pi_version() < (1, 7, 0):  # It has no such flag, and its own error is passed on.
        assert (done.returncode, "--agent-dir" in done.stderr) == (1, True)
        return
    variable, _, *arguments = shlex.split(json.loads(done.stdout.splitlines()[-1])["next"])
    assert (variable, arguments[3:]) == (
        f"PI_CODING_AGENT_DIR={other}",
        ["--max-iterations", "2", "--max-tokens", "400"],
    )
    assert world.run("env", variable, *DOGGED, *arguments).returncode == 0


def test_ctrl_c_while_pi_starts_is_a_pause_that_can_be_resumed(make_world):
    world = make_world(FIX, say())
    run = world.spawn(*DOGGED, *RUN, "--", "-e", world.write("../held.ts", HOLDS_THE_START))
    world.await_process("dogged-reaper")
    run.send_signal(signal.SIGINT)
    world.write("go", "")
    code, said = finish(run)
    label, _, *arguments = said.splitlines()[-1].split()
    assert (code, label, world.requests) == (7, "Next", [])
    assert world.dogged(*arguments).returncode == 0


def test_ci_gets_junit_and_a_job_summary_with_text_kept_as_text(make_world, tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text("earlier step\n")
    world = make_world(env={"GITHUB_STEP_SUMMARY": str(summary)})
    hostile = "odd<b>=printf '\\033[31m\\001]]> ```\\n'; false"
    done = world.dogged(*RUN, "--check", hostile, "--check", "ok=true", "--max-iterations", "1", "--junit", "out/j.xml")
    assert done.returncode == 3
    suite = ElementTree.parse(world.project / "out/j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")
    assert suite.find("testcase[@name='tests']/failure").text.endswith("\n<why>")
    text = summary.read_text()
    assert text.startswith("earlier step\n## ✗ dogged: exhausted")
    assert "odd&lt;b&gt;" in text
    assert "````\n]]> ```\n````" in text


def test_junit_fails_when_the_goal_does_though_no_check_did(make_world):
    world = make_world(call("bash", command="true"))
    assert world.dogged(*RUN, "--max-tokens", "150", "--junit", "j.xml").returncode == 4
    assert "over_budget" in ElementTree.parse(world.project / "j.xml").find(".//failure").get("message")


def test_the_run_outlives_the_reader_of_its_output(make_world):
    world = make_world(say(), FIX, say())
    run = world.spawn(*DOGGED, *RUN)
    run.stdout.close()
    assert run.wait(60) == 0
