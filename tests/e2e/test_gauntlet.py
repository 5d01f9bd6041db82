import json
import re
import shutil

import psutil
import pytest

from pi_dogged.demo.model import Step, call, fail, hang, say
from rig.waiting import wait_until

FIX = call("write", path="fixed", content="")
CHECK = "/gauntlet add tests echo why-it-failed; test -f fixed"
# One child stays in the group, and one leaves it.
SPAWNS = 'sleep 601 & python -c \'import os; os.setsid(); os.execlp("sleep", "sleep", "602")\' & wait'


def checking_pi(make_world, *script, command=SPAWNS):
    world = make_world(*script)
    pi = world.rpc()
    pi.command(f"/gauntlet add slow {command}")
    pi.command("/goal wait")
    wait_until(lambda: [p for p in world.processes("sleep 602") if p.name() == "sleep"], "the check's children")
    return world, pi


def test_the_main_job_and_its_story(make_world):
    world = make_world(call("bash", command="true"), fail(503, "down"), say("done"), FIX, say("really done"))
    done = world.pi("-p", CHECK, "/goal make it pass")
    assert (done.returncode, done.stdout) == (0, "really done\n")
    assert done.stderr.splitlines()[-1].startswith("Goal passed: 1 check passed after 1 iteration. Evidence: approved")

    brief, dot, report = world.requests[-1].user_texts
    assert "make it pass" in brief
    assert "test -f fixed" in brief
    assert dot == "."
    for part in ("iteration 1/10", "Goal: make it pass", "✗ tests (exit 1)", "test -f fixed\nwhy-it-failed\n```"):
        assert part in report

    state = world.replay()
    assert (state["goal"], state["status"], state["iteration"]) == ("make it pass", "passed", 1)
    assert [(check["name"], check["exit_code"]) for check in state["checks"]] == [("tests", 0)]
    told = world.dogged_json("audit", "--type", "check.finished", "--type", "continuation")
    assert [event.get("kind", event.get("exit_code")) for event in told] == ["retry", 1, "report", 0]
    assert [(row["session"], row["status"]) for row in world.dogged_json("sessions")] == [(state["session"], "passed")]
    assert "Sent the model back to work (iteration 1)" in world.dogged("audit").stdout
    assert world.processes() == []


@pytest.mark.parametrize(
    ("env", "script", "code", "status", "requests"),
    [
        ({"PI_GAUNTLET_MAX_ITERATIONS": "2"}, [say()], 3, "exhausted", 3),
        ({"PI_GAUNTLET_MAX_TOKENS": "250"}, [call("bash", command="true")], 4, "over_budget", 3),
        ({"PI_GAUNTLET_MAX_COST_USD": "0.15"}, [say()], 4, "over_budget", 2),
        ({"PI_GAUNTLET_MAX_DURATION_MS": "3000"}, [hang()], 4, "over_budget", 1),
        ({}, [say()], 5, "stuck", 4),
        ({}, [fail(401, "invalid api key")], 6, "blocked", 1),
        ({}, [call("gauntlet", action="stop"), say()], 7, "stopped", 2),
    ],
)
def test_each_ending_has_its_exit_code_and_one_line(make_world, env, script, code, status, requests):
    world = make_world(*script, env=env)
    done = world.pi("-p", CHECK, "/goal go")
    assert (done.returncode, len(world.requests)) == (code, requests), done.stderr
    assert done.stderr.count(f"Goal {status}: ") == 1


def test_a_goal_needs_a_check(make_world):
    world = make_world()
    done = world.pi("-p", "/goal go")
    assert (done.returncode, "no checks" in done.stderr, world.requests) == (2, True, [])


def test_a_goal_without_a_usable_model_is_blocked(make_world):
    world = make_world()
    (world.home.agent / "models.json").unlink()
    assert world.pi("-p", CHECK, "/goal go").returncode == 6


def test_a_reply_cut_at_its_length_limit_is_checked_too(make_world):
    world = make_world(Step(text="and so", finish="length"))
    world.configure(compaction={"enabled": False})
    assert world.pi("-p", "/gauntlet add t true", "/goal go").returncode == 0


def test_checks_run_in_order_in_the_folder_with_pis_path_and_no_stdin(make_world):
    world = make_world(env={"FROM_PI": "yes"})
    (world.home.user / ".bash_profile").write_text("export PATH=/usr/bin:/bin FROM_PROFILE=yes\n")
    first = "/gauntlet add a echo out; echo err >&2; echo $PWD $FROM_PI $FROM_PROFILE $(command -v pi) $(cat) | tee one"
    done = world.pi("-p", first, "/gauntlet add b test -f one", "/gauntlet run", "/gauntlet log a")
    assert "2 of 2 checks passing" in done.stderr
    assert f"out\nerr\n{world.project} yes yes {shutil.which('pi')}\n" in done.stderr
    assert world.requests == []


def test_a_locale_without_unicode_does_no_harm(make_world):
    world = make_world(env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert "Goal passed" in world.pi("-p", "/gauntlet add thé touch ✓", "/goal go").stderr
    assert (world.project / "✓").exists()
    assert [world.dogged(command).returncode for command in ("audit", "replay")] == [0, 0]


def test_the_commands_edit_and_list_the_checks(make_world):
    pi = make_world().rpc()
    pi.command("/gauntlet add a true")
    pi.command("/gauntlet add b  echo 'two  spaces' && false")
    pi.command("/gauntlet run")
    pi.command("/gauntlet add c true")
    assert pi.command("/gauntlet").splitlines() == [
        "✓ a: true  (exit 0)",
        "✗ b: echo 'two  spaces' && false  (exit 1)",
        "· c: true",
    ]
    assert pi.command("/gauntlet rm b") == "Removed check b."
    assert "no check named" in pi.command("/gauntlet rm b")
    assert pi.command("/gauntlet add lonely").startswith("Usage")


def test_a_timeout_fails_even_if_the_command_traps_it_and_leaves_nothing(make_world):
    world = make_world(env={"PI_GAUNTLET_CHECK_TIMEOUT_MS": "700", "PI_GAUNTLET_MAX_ITERATIONS": "1"})
    done = world.pi("-p", f"/gauntlet add slow trap 'exit 0' TERM; {SPAWNS}", "/goal go")
    assert done.returncode == 3
    assert "✗ slow (timed out after 700ms)" in world.requests[1].user_texts[-1]
    assert world.processes() == []


def test_an_abort_during_a_check_pauses_and_ends_its_processes(make_world):
    world, pi = checking_pi(make_world)
    pi.send("abort")
    world.await_no_process("sleep 60")
    assert "Status: paused" in pi.command("/goal status")
    assert (len(world.requests), world.events("check.finished")) == (1, [])


def test_stop_during_a_check_acts_at_once(make_world):
    world, pi = checking_pi(make_world)
    assert "Goal stopped" in pi.command("/goal stop")
    pi.await_settled()
    world.await_no_process("sleep 60")
    assert len(world.requests) == 1


def test_a_typed_message_goes_before_the_verdict(make_world):
    world, pi = checking_pi(make_world, say(), FIX, say(), command=f"test -f fixed || ({SPAWNS})")
    pi.send("prompt", message="try this", streamingBehavior="steer")
    pi.await_notice("Goal passed: 1 check passed at the first try")
    assert world.requests[1].user_texts[1:] == ["try this"]


def test_no_process_of_a_check_outlives_pi(make_world):
    world, pi = checking_pi(make_world)
    pi.kill()
    world.await_no_process()
    assert world.replay()["status"] == "paused"


def test_no_process_of_a_check_outlives_pi_and_the_feeder_killed_together(make_world):
    world, pi = checking_pi(make_world)
    psutil.Process(pi.process.pid).suspend()
    world.await_process("pi_dogged.feeder").kill()
    pi.kill()
    world.await_no_process()


def test_pause_stops_the_model_and_resume_keeps_the_counters(make_world):
    world = make_world(say(), hang(), FIX, say())
    pi = world.rpc()
    pi.command(CHECK)
    pi.command("/goal go")
    world.await_requests(2)
    pi.ask("/goal pause")
    assert "Status: paused (by the user)\nIteration 1/10" in pi.command("/goal")
    assert "passed after 1 iteration" in pi.ask("/goal resume")


def test_a_goal_set_in_mid_run_reaches_the_model_unless_it_is_stopped_first(make_world):
    def gated(_):
        wait_until((world.project / "go").exists, "the gate")
        return say()

    world = make_world(hang(), say(), gated, say())
    pi = world.rpc()
    pi.command("/gauntlet add t true")
    pi.send("prompt", message="chat")
    world.await_requests(1)
    pi.command("/goal withdrawn order")
    pi.ask("/goal stop")
    pi.ask("what time is it")
    assert "withdrawn order" not in str(world.requests[-1].user_texts)

    pi.send("prompt", message="chat")
    world.await_requests(3)
    pi.command("/goal standing order")
    world.write("go", "")
    pi.await_notice("Goal passed")
    assert "Goal: standing order" in world.requests[-1].user_texts[-1]


def test_with_the_watchdog_off_an_error_blocks_and_resume_picks_it_up(make_world):
    world = make_world(say(), fail(503, "down"), FIX, say(), env={"PI_WATCHDOG_ENABLED": "false"})
    pi = world.rpc()
    pi.command(CHECK)
    assert "Goal blocked: transient error not retried, as the watchdog is off" in pi.ask("/goal go")
    assert "passed after 1 iteration" in pi.ask("/goal resume")


def test_raising_a_limit_lets_resume_carry_on(make_world):
    world = make_world(say(), say(), FIX, say())
    world.home.gauntlet_settings.write_text('{"maxIterations": 1}')
    pi = world.rpc()
    pi.command(CHECK)
    assert "Goal exhausted" in pi.ask("/goal go")
    assert "Raise maxIterations first" in pi.command("/goal resume")
    world.home.gauntlet_settings.write_text('{"maxIterations": 2}')
    assert "Goal passed" in pi.ask("/goal resume")
    assert "why-it-failed" in world.requests[2].user_texts[-1]


def test_the_models_tool_has_all_six_actions(make_world):
    def tool(action, **more):
        return call("gauntlet", action=action, **more)

    world = make_world(
        tool("add_check", name="t", command="echo nope; test -f fixed"),
        tool("add_check", name="spare", command="true"),
        tool("remove_check", name="spare"),
        tool("run"),
        tool("start", goal="fix it"),
        tool("status"),
        say(),
        tool("stop"),
        say(),
    )
    assert world.pi("-p", "go").returncode == 7
    added, _, removed, ran, started, status, stopped = world.requests[-1].texts("tool")
    assert added.startswith("Added check t")
    assert removed == "Removed check spare."
    assert "0 of 1 check passing" in ran
    assert "nope" in ran
    assert "Goal: fix it" in started
    assert "Status: running" in status
    assert stopped.startswith("Goal stopped")


def test_the_widget_shows_the_loop_and_goes_with_it(make_world):
    _, pi = checking_pi(make_world)
    wait_until(lambda: re.search(r"running [1-9]\d*s", str(pi.of("setWidget"))), "the elapsed time")
    assert pi.of("setWidget")[0]["widgetLines"] == ["Goal: wait · iteration 0/10", "· slow"]
    pi.command("/goal stop")
    assert "widgetLines" not in pi.of("setWidget")[-1]


def test_fresh_context_starts_each_iteration_from_the_goal_a_digest_and_the_report(make_world):
    world = make_world(say("first attempt"), say("second attempt"), FIX, say(), env={"PI_GAUNTLET_FRESH_CONTEXT": "1"})
    assert world.pi("-p", CHECK, "/goal the goal").returncode == 0
    digest, report = world.requests[2].user_texts
    assert "Goal: the goal" in digest
    assert "1. failing: tests (why-it-failed)\n2. failing: tests" in digest
    assert "iteration 2/10" in report
    assert world.requests[2].texts("assistant") == []
    assert len(world.session_files()) == 1


@pytest.mark.parametrize("ending", ["", "; exit 9"])
def test_the_notify_command_runs_once_and_changes_no_outcome(make_world, ending):
    world = make_world(env={"PI_GAUNTLET_NOTIFY_COMMAND": f"cat >> told{ending}"})
    done = world.pi("-p", "/gauntlet add t true", "/goal go")
    (line,) = (world.project / "told").read_text().splitlines()
    assert (done.returncode, json.loads(line)["status"]) == (0, "passed")
    assert ("notifyCommand failed: exit 9" in done.stderr) == bool(ending)


def test_an_iteration_adds_its_report_and_under_a_kilobyte_to_the_session_file(make_world):
    world = make_world(env={"PI_GAUNTLET_MAX_ITERATIONS": "3"})
    world.commit_all()
    world.pi("-p", *(f"/gauntlet add check{n} seq -f %060g 100; false" for n in range(8)), "/goal go")
    lines = world.session_files()[0].read_bytes().splitlines()
    replies = [number for number, line in enumerate(lines) if b'"role":"assistant"' in line]
    added = lines[replies[1] + 1 : replies[2]]
    report = len(json.dumps(json.loads(added[-1])["content"], ensure_ascii=False).encode())
    assert sum(map(len, added)) - report < 1024


def test_a_flood_of_output_changes_no_verdict_and_little_memory(make_world):
    world = make_world()
    pi = world.rpc()
    pi.command("/gauntlet add noisy echo warm; false")
    pi.command("/gauntlet run")
    feeder = world.await_process("pi_dogged.feeder")
    before, sizes = feeder.memory_info().rss, []
    noise = "yes 'test_something_quite_ordinary ... ok' | head -c 150000000"
    pi.command(f"/gauntlet add noisy {noise}; echo; echo 'AssertionError: the needle'; {noise}; exit 3")
    pi.post("prompt", message="/gauntlet run")
    wait_until(lambda: sizes.append(feeder.memory_info().rss) or "(exit 3)" in pi.notices(), "the verdict", 120)
    result = world.events("check.finished")[-1].result
    assert "AssertionError: the needle" in result.excerpt
    assert max(sizes) - before < 20 * 2**20
    assert max(sizes) < 60 * 2**20
    assert 8 * 2**20 < (world.project / result.log).stat().st_size < 8.1 * 2**20


@pytest.mark.parametrize("outer_is_a_repository", [False, True])
def test_steady_edits_in_an_inner_repository_are_progress(make_world, outer_is_a_repository):
    edits = [step for _ in range(3) for step in (call("bash", command="echo x >> api/work"), say())]
    world = make_world(*edits, call("bash", command="true"), say(), env={"PI_GAUNTLET_STUCK_AFTER": "1"})
    if outer_is_a_repository:
        world.write(".gitignore", "api/\n")
        world.commit_all()
    world.git("init", "-q", "api")
    assert world.pi("-p", "/gauntlet add t date +%N > api/out; false", "/goal go").returncode == 5
    assert world.replay()["iteration"] == 3
    assert "No file has changed" not in "".join(world.requests[-1].user_texts)
