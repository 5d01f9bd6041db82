"""`dogged batch` on one machine. Its rules are tested in tests/domain/batch."""

import re
import signal
from xml.etree import ElementTree

from pi_dogged.demo.model import call, fail, say
from rig.batches import branches_of, file_goals, files_on, last_json, obedient
from rig.waiting import wait_until
from rig.world import DOGGED

NIGHT = """# Tonight
Be brief.

## Add a
do: echo a > a; echo a > shared
check: a=test -e a

## Add b
do: until git -C $RIG_WORLD/project rev-parse -q --verify night; do sleep 0.1; done; echo b > b; echo b > shared
mend: echo a b > shared
check: b=test -e b

## Add c
do: cat a b > c
check: c=grep -q b c
after: Add a, Add b

## Never <b>works</b>
check: n=false

## Comes after never
check: n=true
after: Never <b>works</b>
"""


def start(make_world, plan):
    world = make_world(obedient)
    world.commit_all()
    return world, world.write("../plan.md", plan)


def test_a_night_ends_in_branches_and_one_that_holds_them_all(make_world):
    world, plan = start(make_world, NIGHT)
    world.env["PI_GAUNTLET_NOTIFY_COMMAND"] = f"echo $DOGGED_EVENT >> {world.root}/told"
    flags = ["--jobs", "3", "--into", "night", "--models", "main,large", "--max-iterations", "1"]
    done = world.dogged("batch", plan, *flags, "--json", "--junit", "../junit.xml", timeout=150)

    result = last_json(done)
    assert [goal["status"] for goal in result["goals"]] == ["passed", "passed", "passed", "exhausted", "skipped"], (
        done.stderr
    )
    assert done.returncode == result["exit_code"] == 3
    assert [goal["branch"] for goal in result["goals"]] == ["dogged/add-a", "dogged/add-b", "dogged/add-c", None, None]
    assert round(result["cost_usd"], 6) == round(0.1 * len(world.requests), 6)
    assert world.git("log", "--format=%s", "night").splitlines() == ["add c", "add b", "add a", "start"]
    assert (world.git("show", "night:shared"), files_on(world, "dogged/add-b")) == ("a b\n", ["b", "shared"])
    assert world.git("status", "--porcelain") == ""
    own_work = f"Your work is the commit {world.git('rev-parse', 'dogged/add-b')[:12]}"
    assert any(own_work in request.user_texts[-1] for request in world.requests)
    retried = [request for request in world.requests if request.model == "large"]
    assert all(text in retried[0].user_texts[0] for text in ("Never", "Be brief.", "Attempt 1 ended as exhausted"))
    assert (world.root / "told").read_text().split() == ["goal"] * 6 + ["batch"]
    suite = ElementTree.parse(world.root / "junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["5", "1", "1"]

    page = world.dogged("report", "-o", "-").stdout
    assert all(text in page for text in ("Tonight", "dogged/add-c, merged into night", "Never &lt;b&gt;works"))
    story = world.dogged("audit", result["batch"]).stdout
    assert all(text in story for text in ("Add b: merged into night", "✓ b: exit 0"))
    assert [file["path"] for file in world.dogged_json("diff", result["goals"][2]["session"])] == ["c"]
    assert len(world.dogged_json("sessions", "--here")) == 5
    assert world.dogged("verify").returncode == 0
    assert {folder.name[:5] for folder in world.home.worktrees.glob("*/*")} == {"never"}
    assert world.dogged("batch", "--resume").returncode == 3
    assert round(0.1 * len(world.requests), 6) == round(result["cost_usd"], 6)
    world.await_no_process()


def test_a_batch_is_paused_killed_and_steered_and_repeats_no_finished_goal(make_world):
    gate = "until [ -e $RIG_WORLD/go ]; do sleep 0.05; done"
    plan = (
        file_goals(1)
        + f"## Slow one\ndo: {gate}; touch s\ncheck: s=test -e s\n## Endless one\ndo: sleep 600\ncheck: e=false\n"
    )
    world, plan = start(make_world, plan)

    def at(command, count):
        world.await_event("agent.tool_started", count, timeout=60)
        wait_until(lambda: command in world.dogged("status").stdout, f"{command} in the status")

    batch = world.spawn(*DOGGED, "batch", plan, "--attempts", "2")
    at("until", 2)
    assert world.dogged("batch", "--resume").returncode == 2
    batch.send_signal(signal.SIGINT)
    assert batch.wait(30) == 7
    batch = world.spawn(*DOGGED, "batch", "--resume")
    at("until", 3)
    batch.kill()
    world.await_no_process()
    (world.root / "go").touch()
    batch = world.spawn(*DOGGED, "batch", "--resume")
    at("sleep 600", 5)
    assert world.dogged("stop").returncode == 0
    assert batch.wait(30) == 7
    assert branches_of(world) == ["dogged/slow-one", "dogged/write-f0", "master"]
    assert len(world.events("goal.started")) == 3


def test_the_limit_on_cost_is_overshot_by_at_most_a_turn_for_each_goal(make_world):
    world, plan = start(make_world, "".join(f"## Endless {n}\ndo: date +%N > f\n" for n in range(3)))
    flags = ["--check", "t=false", "--max-iterations", "100", "--jobs", "2", "--max-total-cost", "1"]
    done = world.dogged("batch", plan, *flags, "--json")
    assert (done.returncode, {goal["status"] for goal in last_json(done)["goals"]}) == (4, {"over_budget"})
    assert 10 <= len(world.requests) <= 12


def test_a_goal_makes_no_request_while_a_limit_that_another_met_lasts(make_world):
    world, plan = start(make_world, "- First goal\n- Second goal\n")
    world.model.script = [fail(429, "try again in 3000s")]
    batch = world.spawn(*DOGGED, "batch", plan, "--check", "t=true")
    world.await_event("wait.started")
    assert world.dogged("stop").returncode == 0
    assert (world.await_event("wait.started", 2).wait.source, len(world.requests)) == ("shared", 1)
    world.await_event("agent.started", 3)
    world.model.script = [say()]
    assert world.dogged("say", "Try now.").returncode == 0
    assert (batch.wait(30), branches_of(world)) == (7, ["master"])


def test_a_merge_whose_checks_fail_goes_back_and_only_a_pass_reaches_the_branch(make_world):
    plan = "## Add a\ndo: touch a\ncheck: a=test ! -e c && test ! -e b -o -e mended\n"
    plan += "## Add b\ndo: touch b\nmend: touch mended\n## Add c\ndo: touch c\n"
    world, plan = start(make_world, plan)
    flags = ["--check", "t=true", "--into", "night", "--max-iterations", "1"]
    done = world.dogged("batch", plan, *flags, "--json", timeout=150)
    _, mended, unmended = last_json(done)["goals"]
    assert (done.returncode, mended["merged"], unmended["merged"]) == (3, True, False), done.stderr
    assert (files_on(world, "night"), files_on(world, unmended["branch"])) == (["a", "b", "mended"], ["c"])
    for flags, paths in [((), ["b"]), (("--goal", "2"), ["mended"])]:
        assert [file["path"] for file in world.dogged_json("diff", mended["session"], *flags)] == paths
    assert "There is no goal 3" in world.dogged("diff", mended["session"], "--goal", "3").stderr


def test_merges_wait_while_their_branch_is_checked_out(make_world):
    world, plan = start(make_world, "## Add a\ndo: touch a; git -C $RIG_WORLD/project checkout -b night\n")
    done = world.dogged("batch", plan, "--check", "t=test -e a", "--into", "night")
    assert (done.returncode, "night is checked out" in done.stdout, files_on(world, "night")) == (7, True, [])
    world.git("checkout", "master")
    assert (world.dogged("batch", "--resume").returncode, files_on(world, "night")) == (0, ["a"])


def test_a_batch_that_ran_out_of_time_is_resumed_and_then_stopped_with_its_loop(make_world):
    world, plan = start(make_world, "- Endless one\n  do: sleep 600\n- Later one\n")
    done = world.dogged("batch", plan, "--check", "t=false", "--max-total-time", "1s", "--json")
    assert (done.returncode, [goal["status"] for goal in last_json(done)["goals"]]) == (4, ["over_budget"] * 2)
    running = world.spawn(*DOGGED, "batch", "--resume", "--max-total-time", "1h")
    world.await_process("sleep 600")
    assert world.dogged("stop", last_json(done)["batch"]).returncode == 0
    assert running.wait(30) == 7
    assert [session["status"] for session in world.dogged_json("sessions")] == ["stopped"]
    world.await_no_process()


def test_the_closing_table_shows_a_question_and_how_to_answer_it(make_world):
    world, plan = start(make_world, "- Ask first\n")
    world.model.script = [call("gauntlet", action="ask", question="Which comma?"), say()]
    told = world.dogged("batch", plan, "--check", "t=true", "--attempts", "2").stdout
    assert re.search(r"Goal 1 asks: Which comma\?\n  dogged reply \S+ .YOUR ANSWER", told), told
    again = world.dogged("batch", "--resume", "--json")
    (goal,) = (batch := last_json(again))["goals"]
    assert (again.returncode, "nothing to resume" in again.stderr, goal["question"]) == (6, True, "Which comma?")
    assert "Which comma?" in world.dogged("status", batch["batch"]).stdout
    assert world.dogged("run", "--resume", goal["session"], "--say", "The first").returncode == 0
    assert world.dogged_json("status", batch["batch"])[0]["goals"][0]["question"] is None


def test_a_goal_that_passes_outside_its_batch_is_merged_and_followed_on_a_resume(make_world):
    goals = "## Add a\ncheck: a=test -e a\n## Add b\ndo: cp a b\ncheck: b=test -e b\nafter: Add a"
    world, plan = start(make_world, goals)
    first = last_json(world.dogged("batch", plan, "--into", "night", "--max-iterations", "1", "--json"))
    assert [goal["status"] for goal in first["goals"]] == ["exhausted", "skipped"]
    told = ("--max-iterations", "2", "--say", "Goal: as before.\ndo: touch a")
    assert world.dogged("run", "--resume", first["goals"][0]["session"], *told).returncode == 0
    again = last_json(world.dogged("batch", "--resume", "--json"))
    assert [(goal["merged"], goal["attempts"]) for goal in again["goals"]] == [(True, 1), (True, 1)]
    assert (again["exit_code"], files_on(world, "night")) == (0, ["a", "b"])
    assert [goal["branch"] for goal in again["goals"]] == ["dogged/add-a", "dogged/add-b"]


def test_goals_that_conflict_are_merged_by_the_goal_that_comes_after_them(make_world):
    plan = "## Left one\ndo: echo l > f\n## Right one\ndo: echo r > f\n"
    plan += "## Both\ndo: echo l r > f\nafter: Left one, Right one\n"
    world, plan = start(make_world, plan)
    assert world.dogged("batch", plan, "--check", "t=test -e f", "--jobs", "2").returncode == 0
    assert "which conflict in: f" in world.requests[-1].user_texts[0]
    assert world.git("rev-parse", "dogged/right-one")[:12] in world.requests[-1].user_texts[0]
    assert world.git("rev-parse", "dogged/both^@") == world.git("rev-parse", "dogged/left-one", "dogged/right-one")


def test_what_is_wrong_is_refused_before_any_work(make_world):
    world, plan = start(make_world, "\ufeff" + NIGHT.replace("\n", "\r\n"))
    assert "after: Add b" in world.dogged("batch", plan, "--dry-run").stdout
    bad = world.write("../bad.md", "## A goal\nafter: nothing\n")
    unchecked = world.write("../unchecked.md", "## A goal\n")
    for arguments, problem in [
        ([plan, "--into", "master"], "checked out"),
        ([bad], "line 2"),
        ([unchecked], "no checks"),
        (["--resume"], "no batch"),
    ]:
        done = world.dogged("batch", *arguments)
        assert (done.returncode, problem in done.stderr) == (2, True), done.stderr
    assert (world.requests, branches_of(world)) == ([], ["master"])
