"""The reviewer and the model's questions, on a project whose tests are green from the start."""

import json
from dataclasses import replace

import pytest

from pi_dogged.demo.model import Step, approve, call, fail, hang, refuse, say
from rig.batches import last_json

TESTS = """\
import unittest
import calc

class T(unittest.TestCase):
    def test_add(self):
        assert calc.add(2, 3) == 5
"""
ADD = "def add(a, b):\n    return a + b\n"
CHECK = "python -B -m unittest"
MUL = call("write", path="calc.py", content=ADD + "\ndef mul(a, b):\n    return a * b\n")
HOOKS = """
export default function (pi) {
  pi.on("before_provider_headers", (event) => { event.headers["x-gateway"] = "open"; });
  pi.on("before_provider_request", (event) => ({ ...event.payload, user: "team" }));
}
"""


@pytest.fixture
def green(make_world):
    def make(*script, **options):
        world = make_world(*script, **options)
        world.write("calc.py", ADD)
        world.write("test_calc.py", TESTS)
        return world

    return make


def run(world, *flags):
    return last_json(world.dogged("run", "Add mul(a, b)", "--check", f"tests={CHECK}", "--json", *flags))


def test_no_change_is_sent_back_and_a_small_window_leaves_room_for_the_verdict(green):
    big = call("write", path="table.py", content="".join(f"ROW_{n} = {n}\n" for n in range(5000)))
    world = green(
        say("I plan to."), MUL, big, say(), reviews=[fail(503, "down"), refuse("There is no mul."), approve()]
    )
    outcome = run(world, "--set", "reviewModel=scripted/small")
    assert (outcome["status"], outcome["iteration"]) == ("passed", 1)
    assert "changed no file" in world.reviews[1].user_texts[0]
    assert "There is no mul." in world.requests[1].user_texts[-1]
    assert "+def mul(a, b):" in world.reviews[2].user_texts[0]
    assert world.reviews[2].body["max_completion_tokens"] >= 1024


def test_the_reviewer_reads_and_searches_the_projects_files_and_no_others(green):
    reads = [("read", {"path": path}) for path in ("calc.py", ".", "notes.private", "../outside", "link")]
    looks = Step(tools=(*reads, ("search", {"text": "CALC.add("}), ("bash", {"command": "touch ran"})), tokens=7)
    world = green(MUL, say(), reviews=[looks, approve()])
    world.write(".gitignore", "*.private\n")
    world.write("notes.private", "not for it: calc.add(")
    (world.project / "link").symlink_to(world.write("../outside", "not for it"))
    outcome = run(world)
    file, folder, *_, found, _ = results = world.reviews[1].texts("tool")
    assert ("5:     return a * b" in file, "test_calc.py" in folder) == (True, True)
    assert found == "test_calc.py:6: assert calc.add(2, 3) == 5"
    assert "not for it" not in "".join(results)
    assert (outcome["status"], outcome["tokens"], (world.project / "ran").exists()) == ("passed", 207, False)


def test_its_requests_take_pis_own_path_with_a_session_hooks_and_the_idle_timeout(green):
    world = green(MUL, say(), reviews=[hang(), approve()])
    models = world.home.agent / "models.json"
    provider = json.loads(models.read_text())["providers"]["scripted"] | {
        "compat": {"sendSessionAffinityHeaders": True}
    }
    models.write_text(json.dumps({"providers": {"scripted": provider}}))
    world.configure(httpIdleTimeoutMs=1500)
    assert run(world, "--", "-e", world.write("../hooks.ts", HOOKS))["status"] == "passed"
    worker, review = world.requests[0], world.reviews[1]
    assert (review.headers["x-gateway"], review.body["user"]) == ("open", "team")
    assert review.headers["user-agent"] == worker.headers["user-agent"]
    assert review.headers["x-session-affinity"] != worker.headers["x-session-affinity"]


def test_what_the_model_edits_after_a_typed_hint_is_reviewed_and_the_users_edits_are_not(green):
    world = green(say(), say(), MUL, say(), reviews=[refuse("There is no mul."), approve()])
    world.env["PI_GAUNTLET_STUCK_AFTER"] = "1"
    assert world.pi("-p", f"/gauntlet add tests {CHECK}", "/goal Add mul(a, b)").returncode == 5
    world.write("before.txt", "the user's")
    assert world.pi("-c", "-p", "It goes in calc.py").returncode == 0
    world.write("after.txt", "the user's")
    done = world.pi("-c", "-p", "/goal resume")
    assert (done.returncode, "nothing changed" in done.stderr) == (0, False)
    prompt = world.reviews[1].user_texts[0]
    assert [part in prompt for part in ("+def mul", "It goes in calc.py", "the user's\n")] == [True, True, False]


def test_new_tests_are_run_on_the_old_source(green):
    more = "    def test_mul(self): assert calc.mul(2, 3) == 6\n    def test_more(self): assert calc.add(1, 1) == 2\n"
    in_new_file = call("write", path="test_mul.py", content=TESTS.replace("import calc", "import calc; calc.mul"))
    world = green(MUL, call("write", path="test_calc.py", content=TESTS + more), in_new_file, say())
    evidence = run(world)["evidence"]
    assert (evidence["tests"]["need_change"], evidence["doubts"]) == (2, [])
    for shown in (evidence["summary"], world.reviews[0].user_texts[0]):
        assert "3 added, 2 of which fail without the change" in shown


def test_a_question_is_shown_everywhere_until_it_is_answered(green):
    question = "Should mul take floats? " + "It matters. " * 100 + "Or only ints"
    ask = replace(call("gauntlet", action="ask", question=question), text="Let me read the schema first.")
    world = green(ask, say("Waiting."), MUL, say("Written."))
    done = world.dogged("run", "Add mul(a, b)", "--check", f"tests={CHECK}", "--junit", "../junit.xml")
    state = world.replay()
    assert (done.returncode, state["question"]) == (6, question)
    world.dogged("report", "-o", "../page.html")
    files = [(world.root / name).read_text() for name in ("junit.xml", "page.html")]
    commands = [world.dogged(*each).stdout for each in (["replay"], ["sessions"], ["status", state["session"]])]
    for shown in (done.stdout, *commands, *files):
        assert question in shown
        assert f"dogged reply {state['session']} " in shown

    outcome = last_json(world.dogged("run", "--resume", "--say", "Floats too.", "--json"))
    assert [outcome[key] for key in ("status", "question", "last_words")] == ["passed", None, "Written."]
    assert "Floats too.\n(This answers the worker's question: Should mul" in world.reviews[0].user_texts[0]
