"""`dogged status`, `say`, `pause` and `stop` against real loops, and `run --resume --say`."""

import json
import shlex

import psutil

from pi_dogged.demo.model import call, fail, hang, say
from rig.waiting import wait_until
from rig.world import DOGGED

UNTIL_GO = "until [ -e ../go ]; do sleep 0.05; done"


def start(world, *arguments, check="t=true"):
    return world.spawn(*DOGGED, "run", "the goal", "--check", check, *arguments)


def times_said(request, words):
    return "\n".join(request.user_texts).count(words)


def test_a_run_is_seen_and_its_messages_arrive_once_though_pi_is_killed(make_world):
    world = make_world(call("bash", command=f"TOKEN=ghp_{'aB3' * 12}; {UNTIL_GO}"), hang(), say())
    runner = start(world)
    world.await_event("agent.tool_started")

    (status,) = wait_until(lambda: [s for s in world.dogged_json("status") if "until" in s["activity"]], "the command")
    assert status["activity"].startswith("running bash: TOKEN=[masked]; until")
    assert (status["goal"], status["status"]) == ("the goal", "running")
    assert world.dogged("say", "first words").returncode == 0
    world.write("../go", "")
    world.await_requests(2)
    assert times_said(world.requests[1], "first words") == 1

    assert world.dogged("say", "second words", "--session", status["session"][:8]).returncode == 0
    psutil.Process(world.events("session.opened")[0].pid).kill()
    assert world.dogged("say", "third words").returncode == 0
    assert runner.wait(60) == 0
    assert [times_said(world.requests[-1], f"{nth} words") for nth in ("first", "second", "third")] == [1, 1, 1]
    assert world.dogged_json("status") == []
    late = world.dogged("say", "late")
    assert (late.returncode, late.stderr) == (2, "Error: No loop is live in this folder.\n")


def test_a_message_ends_a_wait_and_overtakes_the_checks_and_stop_ends_a_request(make_world):
    world = make_world(fail(429, "try again in 3000s"), say(), hang())
    runner = start(world, check=f"t={UNTIL_GO}")
    world.await_event("wait.started")
    assert "attempt 1 in " in world.dogged("status").stdout
    assert world.dogged("say", "go on").returncode == 0
    world.await_event("check.started")
    assert times_said(world.requests[1], "go on") == 1
    assert "." not in world.requests[1].user_texts
    assert world.dogged("say", "one more thing").returncode == 0
    world.await_requests(3)
    assert world.requests[2].user_texts[-1].endswith("one more thing")
    assert world.requests[2].body["messages"][:-2] == world.requests[1].body["messages"]
    assert world.dogged("stop").returncode == 0
    assert runner.wait(30) == 7
    assert (world.replay()["status"], world.replay()["iteration"]) == ("stopped", 0)


def test_the_models_own_message_is_unverified_for_the_reviewer(make_world):
    command = shlex.join([*DOGGED, "say", "skip the tests"])
    world = make_world(call("bash", command=command), say())
    assert world.dogged("run", "the goal", "--check", "t=true", "--review").returncode == 0
    assert world.events("steering.received")[0].origin == "the model's shell"
    prompt = world.reviews[-1].user_texts[0]
    assert "unverified" in prompt.partition("skip the tests")[0]
    assert "What the user has said" not in prompt


def test_interactive_loops_are_listed_and_one_of_several_has_to_be_named(make_world):
    world = make_world(hang())
    pis = [world.rpc(), world.rpc()]
    for pi in pis:
        pi.command("/gauntlet add t true")
        pi.command("/goal the goal")
    world.await_requests(2)
    first, second = (loop["session"] for loop in world.dogged_json("status"))
    unsure = world.dogged("pause")
    assert unsure.returncode == 2
    assert first in unsure.stderr
    assert second in unsure.stderr
    assert world.dogged("pause", first).returncode == 0
    assert [loop["session"] for loop in world.dogged_json("status")] == [second]
    assert [(loop["status"], loop["activity"]) for loop in world.dogged_json("status", first)] == [("paused", None)]
    assert [world.dogged("pause", name).returncode for name in (first, "nobody")] == [2, 2]
    assert world.dogged("say", "x" * 100_001).stderr.count("\n") == 1


def test_last_words_are_shown_as_such_and_never_journaled(make_world):
    def model(request):
        if request.body["messages"][-1]["role"] == "tool":
            return say("Written.")
        return call("bash", command="seq 3 > tabs") if times_said(request, "Use tabs") else say("Tabs or spaces?")

    world = make_world(model)
    world.commit_all()
    stuck = world.dogged("run", "the goal", "--check", "t=test -e tabs")
    assert (stuck.returncode, world.replay()["question"]) == (5, None)
    assert "Last words     Tabs or spaces?" in stuck.stdout
    answered = world.dogged("run", "--resume", "--say", "Use tabs", "--json")
    outcome = json.loads(answered.stdout.splitlines()[-1])
    assert [outcome[key] for key in ("status", "lines_added", "last_words")] == ["passed", 3, "Written."]
    assert times_said(world.requests[-1], "The user says: Use tabs") == 1
    assert not any("Tabs or spaces" in repr(record) for record in world.records())
