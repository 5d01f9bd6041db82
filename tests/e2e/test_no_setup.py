"""`dogged init`, and goals that are given no checks."""

import json

from pi_dogged.demo.model import call, say
from rig.waiting import wait_until

FIX = call("bash", command="echo 'exports.two = 2' > two.js")
TEST = 'require("node:test")("two", () => require("node:assert").equal(require("./two").two, 2))'


def with_project(world):
    scripts = {"test": "node --test", "lint": "node -e 'throw `no linter here`'", "typecheck": "node --check two.js"}
    world.write("package.json", {"scripts": scripts})
    world.write("two.js", "exports.two = 1")
    world.write("two.test.js", TEST)
    return world


def test_init_writes_what_works_and_never_overwrites(make_world):
    world, checks = make_world(), {"tests": "npm test", "types": "npm run typecheck"}
    assert world.dogged("init").returncode == 2
    assert not (world.project / ".pi").exists()
    with_project(world).write(".gitignore", ".env\n")
    world.write(".env", "A=1")
    world.write(".env.example", "A=")
    world.commit_all()
    _, lint, _, written = world.dogged_json("init")
    assert (lint["kept"], lint["note"], written["checks"]) == (False, "it already fails (exit 1)", checks)
    assert ("no linter here" in lint["excerpt"], written["not_found"]) == (True, [])
    seed = world.project / ".pi/gauntlet.json"
    assert json.loads(seed.read_text()) == {"checks": checks, "copy": [".env"]}
    seed.write_text("{")
    assert "already exists" in world.dogged("init").stderr
    assert seed.read_text() == "{"


def test_init_keeps_no_check_that_turns_out_to_rewrite_code(make_world):
    world = with_project(make_world())
    world.write("package.json", {"scripts": {"test": "node --test", "lint": "echo ';' | tee -a two.js"}})
    said = world.dogged("init").stdout
    assert "it rewrites files, and has just changed two.js" in said
    assert json.loads((world.project / ".pi/gauntlet.json").read_text())["checks"] == {"tests": "npm test"}


def test_run_uses_what_it_finds(make_world):
    world = with_project(make_world(FIX, say()))
    done = world.dogged("run", "make it two")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "tests: npm test" in done.stderr
    assert [check["name"] for check in world.replay()["checks"]] == ["tests", "types"]


def test_goal_offers_what_it_finds(make_world):
    world = with_project(make_world(FIX, say()))
    refusal = world.pi("-p", "/goal make it two").stderr
    assert "no checks" in refusal
    assert "tests: npm test" in refusal
    pi = world.rpc()
    for number, confirmed in enumerate((False, True)):
        assert not world.events("goal.started")
        pi.command("/goal make it two")
        (dialog,) = wait_until(lambda number=number: pi.of("confirm")[number:], "the offer")
        assert "tests: npm test" in dialog["message"]
        pi.write({"type": "extension_ui_response", "id": dialog["id"], "confirmed": confirmed})
        world.await_event("question.answered", number + 1)
    assert world.await_event("goal.ended").status == "passed"
