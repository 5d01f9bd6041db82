"""A night's hazards: turns that never end, healthy work that looks dead, and slips of the hand."""

import json
import time

from pi_dogged.demo.model import call, hang, say
from rig.world import DOGGED

GOAL = ("-p", "/gauntlet add t test -f done", "/goal make it")
FIX = call("bash", command="touch done")


def test_a_model_that_repeats_itself_is_told_and_then_checked(make_world):
    def model(request):
        if "Gauntlet failed" not in str(request.user_texts):
            return call("bash", command="seq 5000 # private")  # Long enough for Pi to name a new file each time.
        return say() if (world.project / "done").exists() else FIX

    world = make_world(model)
    done = world.pi(*GOAL)
    assert (done.returncode, "after 1 iteration" in done.stderr) == (0, True), done.stderr
    told = ["repeating yourself" in str(request.user_texts) for request in world.requests]
    assert (told.index(True), len(world.requests)) == (10, 18)
    assert b"private" not in b"".join(path.read_bytes() for path in world.home.root.glob("journal*"))


def test_a_foreground_server_is_interrupted_and_print_mode_goes_on(make_world):
    server = call("bash", command="while :; do echo serving; sleep 0.1; done")
    world = make_world(server, FIX, say(), env={"PI_GAUNTLET_TOOL_TIMEOUT_MS": "2000"})
    done = world.pi(*GOAL)
    assert done.returncode == 0, done.stderr
    assert "the bash tool ran for over 2s" in world.requests[1].user_texts[-1]
    assert world.processes("serving") == []


def test_a_background_job_is_waited_for_without_an_iteration(make_world):
    job = "(until [ -f ../go ]; do sleep 0.1; done; touch done) >/dev/null 2>&1 &"
    world = make_world(call("bash", command=job), say("waiting"))
    world.commit_all()
    run = world.spawn(*DOGGED, "run", "make it", "--check", "t=test -f done")
    world.await_event("background.wait_started")
    (world.root / "go").touch()
    out, _ = run.communicate(timeout=60)
    assert (run.returncode, "at the first try" in out, len(world.requests)) == (0, True, 2), out


def test_a_suspend_is_noticed_and_the_work_goes_on(make_world):
    world = make_world(call("bash", command="until [ -f ../go ]; do sleep 0.1; done; touch done"), say())
    run = world.spawn(*DOGGED, "run", "make it", "--check", "t=test -f done")
    world.await_event("agent.tool_started")
    frozen = world.suspend()
    time.sleep(2.5)  # The suspend itself. The rules' own tests show that no limit counts it.
    for process in frozen:
        process.resume()
    assert world.await_event("machine.resumed").seconds >= 2.5
    (world.root / "go").touch()
    assert (run.wait(60), world.events("work.interrupted")) == (0, [])


def test_a_look_from_another_process_leaves_a_live_loop_alone(make_world):
    world = make_world(hang())
    pi = world.rpc()
    pi.command("/gauntlet add t false")
    pi.command("/goal make it")
    world.await_requests(1)
    (file,) = world.session_files()
    before = file.read_bytes()
    done = world.pi("--session", file, "-p", "/goal status", "/goal resume")
    assert f"Status: running (in another Pi, pid {pi.process.pid})" in done.stderr
    assert (world.events("goal.paused"), world.replay()["status"], len(world.requests)) == ([], "running", 1)
    assert file.read_bytes() == before


def test_slips_are_named_and_a_key_in_a_command_is_shown_nowhere(make_world):
    key = "hunter2Hunter2x9"
    world = make_world(say())
    world.env["GITHUB_STEP_SUMMARY"] = str(world.root / "summary.md")
    world.model.configure(world.home.agent, dollars_a_million=0)
    world.write("tests/a.txt", "")
    refused = world.dogged("run", "make it", "--check", "CI=true npm test")
    assert (refused.returncode, "--check 'tests=CI=true npm test'" in refused.stderr) == (2, True)

    flags = ["--protect", "test/**", "--protect", "tests/**", "--max-cost", "1", "--junit", "../junit.xml"]
    checks = [
        "--check",
        f"t=API_KEY={key} false | tail -1",
        "--check",
        f"k=export API_KEY={key}; test ${{#API_KEY}} = 9",
    ]
    done = world.dogged("run", "make it", *checks, *flags, "--max-iterations", "1")
    for text in (
        "✗ t: exit 1",
        "The protected glob test/** matches no file",
        "tests/** holds 1 protected file",
        "Pi knows no price for scripted/main",
        "API_KEY=[masked]",
    ):
        assert text in done.stdout
    readers = [
        ["audit", "-v"],
        ["audit", "--json"],
        ["replay"],
        ["replay", "--json"],
        ["totals"],
        ["report", "-o", "-"],
    ]
    shown = [
        done.stdout,
        *(world.dogged(*arguments).stdout for arguments in readers),
        json.dumps(world.requests[-1].body),
    ]
    shown += ((world.root / name).read_text() for name in ("junit.xml", "summary.md"))
    assert [("[masked]" in text, key in text) for text in shown] == [(True, False)] * 10
