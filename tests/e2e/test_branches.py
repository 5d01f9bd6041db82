import json
import shutil

import pytest

from pi_dogged.demo.model import call, fail, hang, say

# RPC has no command for the tree or for a reload.
NAVIGATOR = """
export default function (pi) {
  pi.registerCommand("go", { handler: async (id, ctx) => void (await ctx.navigateTree(id)) });
  pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
}
"""
LIVE = "Goal: the goal\nStatus: paused (the session was restored)\nIteration 1/10 · 100 tokens"


def navigable(world, *arguments):
    return world.rpc("-e", world.write("../navigator.ts", NAVIGATOR), *arguments)


def killed_in_mid_loop(make_world, *rest):
    world = make_world(say(), hang(), *rest)
    pi = world.rpc()
    pi.command("/gauntlet add t test -f fixed")
    pi.command("/goal the goal")
    world.await_requests(2)
    pi.kill()
    world.await_no_process()
    return world


def test_a_move_in_the_tree_says_that_the_files_stay_and_offers_the_checkpoint(make_world):
    world = make_world(say(), call("bash", command="touch one"), say(), call("bash", command="touch two"), say())
    world.commit_all()
    pi = navigable(world)
    pi.ask("hello")
    pi.command("/gauntlet add t test -e two")
    pi.ask("/goal first")
    replies = [entry["id"] for entry in pi.entries() if entry.get("message", {}).get("role") == "assistant"]
    pi.command(f"/go {replies[3]}")
    pi.await_notice("checkpoint: two. /goal restore 1 brings it back")
    pi.command(f"/go {replies[0]}")
    pi.await_notice("checkpoint: one, two. /goal restore 0 --goal 1 brings it back")
    pi.command("/goal restore 0 --goal 1")
    assert not (world.project / "one").exists()


def test_the_tree_gives_each_branch_its_own_state_and_replay_agrees(make_world):
    world = make_world(env={"PI_GAUNTLET_MAX_ITERATIONS": "2"})
    pi = navigable(world)
    pi.ask("hello")
    pi.command("/gauntlet add t false")
    pi.ask("/goal first")
    replies = [entry["id"] for entry in pi.entries() if entry.get("message", {}).get("role") == "assistant"]
    gave_up = pi.entries()[-1]["id"]

    assert "Goal paused" in pi.command(f"/go {replies[2]}")
    assert "Iteration 1/2 · 200 tokens" in pi.command("/goal")
    pi.command(f"/go {replies[0]}")
    assert pi.command("/goal").startswith("No goal. Status: idle\nNo checks")
    pi.command("/gauntlet add u true")
    pi.ask("/goal second")
    pi.command(f"/go {gave_up}")
    assert "Goal: first\nStatus: exhausted" in pi.command("/goal")
    assert len(world.requests) == 5

    def at(entry):
        state = world.replay("--at", entry)
        return state["goal"], state["status"], state["iteration"], state["tokens"]

    assert at(replies[0]) == (None, "idle", 0, 0)
    assert at(replies[2]) == ("first", "running", 1, 200)
    assert at(gave_up) == ("first", "exhausted", 2, 300)
    assert world.replay()["goal"] == "first"
    assert "passed" in world.dogged("replay").stdout
    assert world.dogged_json("sessions")[0]["tokens"] == 500


def test_fork_clone_reload_and_new(make_world):
    world = make_world()
    pi = navigable(world)
    pi.command("/gauntlet add early true")
    pi.ask("one")
    pi.ask("two")
    pi.command("/gauntlet add late true")
    pi.ask("/goal the goal")
    original, passed = pi.session(), pi.command("/goal")
    early_entry = pi.entries()[4]["id"]

    pi.command("/again")
    assert pi.command("/goal") == passed
    pi.send("clone")
    assert pi.session() != original
    assert pi.command("/goal") == passed
    assert [check["name"] for check in world.replay(pi.session(), "--at", early_entry)["checks"]] == ["early"]
    pi.send("fork", entryId=pi.send("get_fork_messages")["messages"][1]["entryId"])
    assert pi.command("/gauntlet") == "· early: true"
    pi.send("new_session")
    assert pi.command("/gauntlet").startswith("No checks")
    assert len(world.processes("pi_dogged.feeder")) == 1
    assert world.dogged_json("totals")[0]["tokens"] == 300


def test_after_kill_9_the_loop_comes_back_paused_and_resumes(make_world):
    world = killed_in_mid_loop(make_world, call("write", path="fixed", content=""), say())
    pi = world.rpc("--continue")
    assert LIVE in pi.command("/goal")
    assert "/goal resume" in pi.notices()
    assert (len(world.requests), len(world.events("check.finished"))) == (2, 1)
    assert "passed after 1 iteration" in pi.ask("/goal resume")


def test_a_goal_survives_a_kill_before_the_first_reply(make_world):
    world = make_world(hang())
    pi = world.rpc()
    pi.command("/gauntlet add t true")
    pi.command("/goal the goal")
    world.await_requests(1)
    pi.kill()
    assert "Goal: the goal\nStatus: paused" in world.pi("-p", "--continue", "/goal").stderr


def test_a_forked_subagent_does_not_take_up_its_parents_goal(make_world):
    world = killed_in_mid_loop(make_world, say("child"))
    done = world.pi("-p", "--fork", world.session_files()[0], "a side task")
    assert (done.returncode, len(world.requests), len(world.events("check.finished"))) == (0, 3, 1)


def test_a_session_file_keeps_its_goal_on_a_machine_without_the_journal(make_world):
    world = killed_in_mid_loop(make_world)
    shutil.rmtree(world.home.root)
    status = world.rpc("--continue").command("/goal")
    assert LIVE in status
    assert "✗ t: test -f fixed  (exit 1)" in status


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ({"active": True, "iteration": 1}, "Status: paused"),
        ({"active": False, "iteration": 2}, "Status: exhausted"),
    ],
)
def test_a_session_written_by_pi_gauntlet_is_loaded(make_world, last, expected):
    world = make_world()
    world.pi("-p", "hello")
    file = world.session_files()[0]
    parent = json.loads(file.read_text().splitlines()[-1])
    plan = {"goal": "old goal", "checks": [{"name": "t", "command": "false"}], "results": {"t": {"code": 1}}}
    with file.open("a") as lines:
        for number, state in enumerate([{"active": True, "iteration": 1}, last]):
            entry = {"type": "custom", "customType": "gauntlet-state", "data": plan | state, "id": f"0000000{number}"}
            print(json.dumps(entry | {"parentId": parent["id"], "timestamp": parent["timestamp"]}), file=lines)
            parent = parent | entry
    status = world.pi("-p", "--continue", "/goal status").stderr
    assert f"Goal: old goal\n{expected}" in status
    assert "✗ t: false" in status


def test_two_sessions_in_one_folder_share_nothing(make_world):
    world = make_world()
    one, two = world.rpc(), world.rpc()
    one.command("/gauntlet add mine true")
    one.ask("/goal go")
    assert two.command("/goal") == "No goal. Status: idle\nNo checks. Add one: /gauntlet add NAME COMMAND"


def test_two_processes_can_continue_one_session(make_world):
    world = make_world()
    world.pi("-p", "/gauntlet add shared true", "hello")
    one, two = world.rpc("--continue"), world.rpc("--continue")
    assert one.session() == two.session()
    one.command("/gauntlet add a true")
    two.command("/gauntlet add b true")
    assert one.command("/gauntlet") == "· shared: true\n· a: true"
    assert two.command("/gauntlet") == "· shared: true\n· b: true"


def test_after_a_compaction_the_state_stands_and_every_request_holds_the_goal(make_world):
    def model(request):
        if "tools" not in request.body:
            return say("A summary that leaves it out.")
        return next(steps)

    big = call("bash", command="seq 3000")
    steps = iter([big, big, fail(400, "prompt is too long: 213462 tokens > 200000 maximum"), fail(503, "down"), say()])
    world = make_world(model)
    world.configure(compaction={"keepRecentTokens": 100})
    assert world.pi("-p", "/gauntlet add t true", "/goal the goal").returncode == 0
    assert len(world.events("agent.compacted")) == 1
    assert "A summary that leaves it out." in world.requests[-2].user_texts[0]
    assert all("Goal: the goal" in str(request.user_texts) for request in world.requests[-2:])
    assert "Status: passed" in world.pi("-p", "--continue", "/goal").stderr
