"""dogged beside subagents and other extensions, and when it cannot work itself."""

import sqlite3
from contextlib import closing

import pytest

from pi_dogged.demo.model import call, fail, hang, say
from pi_dogged.infra.journal.store import Journal
from rig.waiting import wait_until

IN_PROCESS_SUBAGENT = """
import { createAgentSession, SessionManager } from "@earendil-works/pi-coding-agent";
export default function (pi) {
  pi.registerCommand("delegate", {
    async handler(how) {
      const { session } = await createAgentSession({ sessionManager: SessionManager.inMemory() });
      if (how === "bound") await session.bindExtensions({});
      await session.prompt("/gauntlet add childs false");
      await session.prompt("/goal the child's goal");
      if (how === "bound") await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
      session.dispose();
    },
  });
}
"""
OLD_GAUNTLET = """
import { Type } from "typebox";
export default function (pi) {
  pi.registerCommand("goal", { handler: async () => {} });
  pi.registerTool({ name: "gauntlet", label: "", description: "", parameters: Type.Object({}), execute() {} });
}
"""
ANOTHER_CONTINUER = """
export default function (pi) {
  let done = false;
  pi.on("agent_before_settle", () => {
    if (done) return;
    done = true;
    return { entries: [{ type: "custom_message", customType: "x", content: "more", display: false }], continue: true };
  });
}
"""
SLOW_OVER_INPUT = """
import { setTimeout as sleep } from "node:timers/promises";
export default (pi) => pi.on("input", () => sleep(700));
"""


@pytest.mark.parametrize("how", ["bound", "unbound"])
def test_a_child_session_in_the_same_process_has_its_own_loop(make_world, how):
    world = make_world(say(), fail(503, "down"), say(), env={"PI_GAUNTLET_MAX_ITERATIONS": "1"})
    subagent = world.write("../subagent.ts", IN_PROCESS_SUBAGENT)
    done = world.pi("-p", "-e", subagent, "/gauntlet add parents true", f"/delegate {how}", "/gauntlet", "hello")
    assert done.returncode == 0, done.stderr
    assert done.stderr.splitlines()[-1] == "· parents: true"
    assert sorted(row["status"] for row in world.dogged_json("sessions")) == ["exhausted", "idle"]
    assert len(world.requests) == 4
    world.await_no_process()


def test_checks_see_what_another_extension_put_in_pis_environment(make_world):
    world = make_world()
    direnv = world.write(
        "../direnv.ts", 'export default (pi) => pi.on("agent_start", () => { process.env.LATE = "1"; });'
    )
    assert world.pi("-p", "-e", direnv, '/gauntlet add t test -n "$LATE"', "/goal go").returncode == 0


def test_a_check_that_a_new_feeder_takes_up_sees_only_pis_environment(make_world):
    world = make_world()
    check = "if [ -e began ]; then env >seen; else touch began; sleep 60; fi"
    pi = world.spawn("pi", "-p", f"/gauntlet add t {check}", "/goal go")
    wait_until((world.project / "began").exists, "the check")
    world.await_process("pi_dogged.feeder").kill()
    assert pi.wait(60) == 0
    assert "MALLOC" not in (world.project / "seen").read_text()


def test_a_pi_command_that_opens_no_session_leaves_no_feeder(make_world):
    world = make_world()
    assert "scripted" in world.pi("--list-models").stdout
    world.await_no_process()
    assert world.records() == []


def test_a_child_pi_process_has_its_own_watchdog(make_world):
    child = call("bash", command="pi -p --no-session one two </dev/null")
    world = make_world(child, say(), fail(503, "down"), say("from the child"), say())
    assert world.pi("-p", "/gauntlet add t true", "/goal go").returncode == 0
    assert "from the child" in world.requests[-1].texts("tool")[0]


def test_beside_pi_gauntlet_pi_starts_and_the_user_is_told(make_world):
    world = make_world(say("hi"))
    done = world.pi("-p", "-e", world.write("../old.ts", OLD_GAUNTLET), "hello")
    assert (done.returncode, done.stdout) == (0, "hi\n")
    assert "Another extension also has /goal" in done.stderr


def test_a_stop_that_another_extension_continues_gets_no_report(make_world):
    world = make_world(env={"PI_GAUNTLET_MAX_ITERATIONS": "1"})
    world.pi("-p", "-e", world.write("../other.ts", ANOTHER_CONTINUER), "/gauntlet add t false", "/goal go")
    assert [request.user_texts[-1][:15] for request in world.requests[1:]] == ["more", "Gauntlet failed"]


@pytest.mark.parametrize(("step", "sign"), [(say(), "check.started"), (fail(429, "try again in 1h"), "wait.started")])
def test_a_typed_message_goes_first_though_a_later_extension_is_slow_to_pass_it_on(make_world, step, sign):
    world = make_world(step, hang())
    (world.home.agent / "extensions/zz-later.ts").write_text(SLOW_OVER_INPUT)
    pi = world.rpc()
    pi.command("/gauntlet add t if mkdir ../once; then sleep 609; fi; false")
    pi.command("/goal go")
    world.await_event(sign)
    if sign == "check.started":
        wait_until((world.root / "once").exists, "the check")
    pi.send("prompt", message="listen", streamingBehavior="steer")
    world.await_requests(2)
    assert world.requests[1].user_texts[1:] == ["listen"]


@pytest.mark.parametrize("phase", ["model", "check", "wait"])
def test_a_killed_feeder_is_replaced_and_the_loop_finishes(make_world, phase):
    def gate(_):
        wait_until((world.project / "go").exists, "the gate")
        return say()

    first = {"model": gate, "check": say(), "wait": fail(429, "try again in 2s")}[phase]
    world = make_world(first, *([say()] if phase == "wait" else []), call("write", path="fixed", content=""), say())
    pi = world.rpc()
    pi.command("/gauntlet add t until test -f go; do sleep 0.05; done; test -f fixed")
    pi.command("/goal go")
    world.await_event({"model": "agent.turn_started", "check": "check.started", "wait": "wait.started"}[phase])
    world.await_process("pi_dogged.feeder").kill()
    world.await_event("feeder.replaced")
    world.write("go", "")
    pi.await_notice("Goal passed: 1 check passed after 1 iteration")
    assert [event.kind for event in world.events("continuation.sent")] == ["retry"] * (phase == "wait") + ["report"]
    assert "paused" not in pi.notices()
    pi.close()
    world.await_no_process()


def test_a_frozen_feeder_is_replaced(make_world):
    world = make_world()
    pi = world.rpc()
    pi.command("/gauntlet add t true")
    world.await_process("pi_dogged.feeder").suspend()
    assert pi.command("/gauntlet") == "· t: true"


def newer_format(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda path: path.write_bytes(b"not SQLite " * 500), "not a database"), (newer_format, "newer than")],
)
def test_an_unusable_journal_is_named_once_and_left_alone(make_world, damage, cause):
    world = make_world(say("hi"))
    with Journal(world.home.journal):
        pass
    damage(world.home.journal)
    before = world.home.journal.read_bytes()
    done = world.pi("-p", "hello", "again")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (0, "hi\n")
    assert str(world.home.journal) in line
    assert cause in line
    assert world.pi("-p", "/gauntlet add t true", "/goal go").returncode == 1
    assert world.home.journal.read_bytes() == before


def test_a_disk_that_fills_in_mid_loop_is_no_pass(make_world):
    world = make_world(env={"PI_GAUNTLET_STUCK_AFTER": "0", "PI_GAUNTLET_MAX_ITERATIONS": "500"})
    # Past this size a file cannot grow, as on a full disk. The journal's log gets there first.
    limited = ["bash", "-c", 'ulimit -f 1000; exec pi "$@"', "pi"]
    world.pi("-p", "warm the caches")
    done = world.run(*limited, "-p", "/gauntlet add t false", "/goal go")
    assert done.returncode == 1
    assert done.stderr.count(str(world.home.journal)) == 1
    assert world.dogged("verify").returncode == 0


def test_a_python_that_is_gone_is_said_once(make_world):
    world = make_world(say("hi"), install=True)
    loader = world.home.agent / "extensions/pi-dogged.ts"
    loader.write_text(loader.read_text().replace('const python = "', 'const python = "/gone'))
    done = world.pi("-p", "hello", "again")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (0, "hi\n", 1)
    assert "cannot run pi-dogged" in world.dogged("doctor").stdout


def test_a_package_that_is_gone_does_not_stop_pi(make_world):
    world = make_world(say("hi"), install=True)
    loader = world.home.agent / "extensions/pi-dogged.ts"
    loader.write_text(loader.read_text().replace('const extension = "', 'const extension = "/gone'))
    done = world.pi("-p", "hello")
    assert (done.returncode, done.stdout) == (0, "hi\n")
    assert "dogged install" in done.stderr


def test_a_turn_that_a_pause_cuts_short_is_still_paid_for(make_world):
    world = make_world(call("bash", command="sleep 608"))
    pi = world.rpc()
    pi.command("/gauntlet add t true")
    pi.command("/goal go")
    world.await_process("sleep 608")
    pi.send("abort")
    pi.close()
    assert "· 100 tokens" in world.pi("-p", "--continue", "/goal").stderr


def test_sigterm_in_print_mode_pauses(make_world):
    world = make_world(hang())
    pi = world.spawn("pi", "-p", "/gauntlet add t true", "/goal go")
    world.await_requests(1)
    pi.terminate()
    assert (pi.wait(30), world.replay()["status"]) == (7, "paused")
