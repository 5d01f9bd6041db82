"""`dogged reply`, `dogged drop`, and a list that is run again."""

import shlex
import signal

from pi_dogged.demo.model import approve, refuse, say
from rig.batches import branches_of, files_on, last_json, obedient
from rig.world import DOGGED

PLAN = """\
## Add a
do: echo a > a
## Add b
check: b=test -e b
## Add c
do: cat b > c
after: Add b
"""


def replying(request):
    """As `obedient`, but a reply's `do:` comes first."""
    if "do: " in (said := request.user_texts[-1]) and "Goal: " not in said:
        request.body["messages"].insert(-1, {"role": "user", "content": f"Goal: \n{said[said.index('do: ') :]}"})
    return obedient(request)


def commit_on(world, branch, name):
    world.git("switch", "-q", branch)
    world.write(name, "")
    world.commit_all()
    world.git("switch", "-q", "master")


def test_a_morning_of_answers_changes_and_second_thoughts(make_world):
    world = make_world(replying)
    world.commit_all()
    plan = world.write("../plan.md", PLAN)
    night = ["batch", plan, "--check", "t=true", "--into", "night", "--max-iterations", "1", "--jobs", "2"]
    first = world.dogged(*night, timeout=120)
    hint = next(line for line in first.stdout.splitlines() if line.startswith("To go on with goals 2, 3: "))
    answered = world.dogged(*shlex.split(hint.partition(": ")[2])[1:3], "do: echo b > b", "--json", timeout=120)
    assert (answered.returncode, last_json(answered)["merged"], last_json(answered)["max_iterations"]) == (0, True, 2)
    assert (files_on(world, "night"), files_on(world, "dogged/add-c")) == (["a", "b", "c"], ["b", "c"])

    commit_on(world, "night", "mine")
    commit_on(world, "dogged/add-a", "also-mine")
    world.git("switch", "-q", "dogged/add-a")
    assert world.dogged("reply", "1", "More").returncode == world.dogged("drop", "1").returncode == 2
    world.git("switch", "-q", "master")
    changed = world.dogged("reply", "add a", "Add its test\ndo: touch a-test", timeout=120)
    assert (changed.returncode, "dogged/add-a, merged into night" in changed.stdout) == (0, True), changed.stderr
    assert files_on(world, "dogged/add-a") == ["a", "a-test", "also-mine"]
    assert all(text in world.reviews[-1].user_texts[0] for text in ("do: echo a > a", "Add its test"))
    assert not list(world.home.worktrees.glob("*/"))
    for report in (["dogged/add-a"], []):
        page = world.dogged("report", *report, "-o", "-").stdout
        assert all(part in page for part in ("<code>a</code>", "<code>a-test</code>", "Your reply: Add its test"))
    assert "--goal 1  Add a" in world.dogged("diff", "1").stderr

    asked = world.dogged("drop", "dogged/add-b")
    assert (asked.returncode, '"Add c"' in asked.stderr) == (2, True)
    (dropped,) = world.dogged_json("drop", "2", "--yes")
    assert files_on(world, "night") == ["a", "a-test", "also-mine", "mine"]
    assert branches_of(world) == ["dogged/add-a", "master", "night"]
    world.git(*shlex.split(dropped["ways_back"][-1])[1:])
    assert files_on(world, "dogged/add-c") == ["b", "c"]

    plan.write_text("## Add a\ndo: echo a > a\n## Add d\ndo: cat a-test > d\nafter: Add a\n")
    paid = len(world.requests)
    again = world.dogged(*night, "--json", timeout=120)
    assert [(goal["status"], goal["branch"]) for goal in last_json(again)["goals"]] == [
        ("passed", "dogged/add-a"),
        ("passed", "dogged/add-d"),
    ]
    assert (len(world.requests) - paid, "night already holds earlier work" in again.stderr) == (2, True)
    assert files_on(world, "night") == ["a", "a-test", "also-mine", "d", "mine"]
    assert world.dogged("verify").returncode == 0


def test_a_goal_that_the_rest_need_is_not_dropped_and_unfinished_work_is_saved(make_world):
    world = make_world(obedient)
    world.commit_all()
    plan = world.write(
        "../plan.md", "- Add a\n  do: touch a\n- Add b\n  do: touch b\n  check: b=test -e a -o ! -e .gone\n"
    )
    plan.write_text(plan.read_text() + "- Never\n  do: echo half > half\n  check: n=false\n")
    world.dogged("batch", plan, "--check", "t=true", "--into", "night", "--max-iterations", "1", timeout=120)
    commit_on(world, "night", ".gone")
    tip = world.git("rev-parse", "night")
    refused = world.dogged("drop", "1")
    assert (refused.returncode, "✗ b" in refused.stderr, world.git("rev-parse", "night")) == (3, True, tip)
    assert "dogged/add-a" in branches_of(world)

    world.git("clone", "-q", ".", other := world.root / "other")
    world.git("-C", other, "worktree", "add", "-q", linked := world.root / "linked")
    assert [world.dogged("drop", "3", cwd=folder).returncode for folder in (other, linked)] == [2, 2]

    (dropped,) = world.dogged_json("drop", "Never")
    world.git(*shlex.split(dropped["ways_back"][0])[1:])
    assert ((world.project / "half").read_text(), list(world.home.worktrees.glob("*/"))) == ("half\n", [])
    assert "was dropped" in world.dogged("reply", "3", "Go on").stderr


def test_a_resolution_that_loses_the_others_line_is_not_merged_until_a_reply_mends_it(make_world):
    def reviewer(request):
        return refuse("It drops add.") if "\n-add" in request.user_texts[0] else approve()

    world = make_world(replying, reviews=[reviewer])
    world.write("calc", "start\n")
    world.commit_all()
    goals = (
        "- Add add\n  do: echo add >> calc\n- Add sub\n  do: echo sub >> calc\n  mend: printf 'start\\nsub\\n' > calc\n"
    )
    flags = ["--check", "t=true", "--into", "night", "--max-iterations", "1", "--json"]
    second = last_json(world.dogged("batch", world.write("../plan.md", goals), *flags, timeout=120))["goals"][1]
    assert (second["merged"], second["reason"][:10], second["branch"]) == (False, "not merged", "dogged/add-sub")
    assert second["evidence"]["doubts"][0]["kind"] == "work_dropped"
    assert "Add add" in world.reviews[-1].user_texts[0]

    mended = world.dogged("reply", "2", "- Keep both\ndo: printf 'start\\nadd\\nsub\\n' > calc", timeout=120)
    assert (mended.returncode, world.git("show", "night:calc")) == (0, "start\nadd\nsub\n"), mended.stdout
    assert world.dogged("reply", "2", "More\ndo: touch more", timeout=120).returncode == 0
    assert (world.git("show", "dogged/add-sub:calc"), files_on(world, "night")) == ("start\nsub\n", ["calc", "more"])


def test_a_pass_leaves_no_folder_of_an_earlier_attempt_and_a_list_of_old_passes_costs_nothing(make_world):
    world = make_world(say(), say(), obedient)
    world.commit_all()
    night = ["batch", world.write("../plan.md", "- Add a\n  do: touch a\n"), "--check", "t=test -e a", "--json"]
    first = last_json(world.dogged(*night, "--attempts", "2", "--max-iterations", "1"))["goals"][0]
    assert (first["attempts"], first["branch"], list(world.home.worktrees.glob("*/"))) == (2, "dogged/add-a", [])
    paid, again = len(world.requests), world.dogged(*night)
    assert (again.returncode, last_json(again)["goals"][0]["earlier"], len(world.requests)) == (0, True, paid)
    assert last_json(world.dogged(*night, "--again"))["goals"][0]["branch"] == "dogged/add-a-2"


def test_a_reply_delivers_a_goal_that_its_batch_paused_in_its_work_or_in_its_merge(make_world):
    world = make_world(replying)
    world.commit_all()
    plan = world.write("../plan.md", "- Add a\n  do: sleep 6001\n")
    night = world.spawn(
        *DOGGED, "batch", plan, "--check", "t=test ! -e mine -o -e on || sleep $((6002))", "--into", "night"
    )
    world.await_process("sleep 6001")
    night.send_signal(signal.SIGINT)
    night.communicate(timeout=60)
    world.git("branch", "night")
    commit_on(world, "night", "mine")

    merging = world.spawn(*DOGGED, "reply", "1", "Now\ndo: touch a")
    world.await_process("sleep 6002")
    merging.send_signal(signal.SIGINT)
    assert "passed, but is not merged" in "".join(merging.communicate(timeout=60))

    done = world.dogged("reply", "1", "More\ndo: touch on", timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (files_on(world, "dogged/add-a"), files_on(world, "night")) == (["a", "on"], ["a", "mine", "on"])


def test_a_drop_touches_no_other_project_and_no_goal_that_has_taken_its_branchs_name(make_world):
    world = make_world(obedient)
    world.commit_all()
    world.dogged("batch", world.write("../plan.md", "- Add a\n  do: touch a\n"), "--check", "t=true")
    world.git("init", "-q", other := world.root / "other")
    assert [world.dogged(*each, cwd=other).returncode for each in (("drop", "1"), ("pr",))] == [2, 2]

    world.git("branch", "-D", "dogged/add-a")
    world.dogged("run", "Add a\ndo: touch b", "--check", "t=true", "--worktree")
    assert (world.dogged_json("drop", "1")[0]["branches"], files_on(world, "dogged/add-a")) == ([], ["b"])
    assert world.dogged_json("drop", "dogged/add-a")[0]["branches"] == ["dogged/add-a"]
    assert "dropped" in world.dogged("run", "--resume").stderr
