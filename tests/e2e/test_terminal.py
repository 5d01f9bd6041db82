"""On a real terminal, under tmux."""

import re

import pytest

from pi_dogged.demo.model import call, fail, hang, say
from rig.waiting import wait_until
from rig.world import DOGGED

# It is asked before ours, and busy with a summary of its own until the compaction is cancelled.
SLOW_COMPACTOR = """
import { once } from "node:events";
export default function (pi) {
  pi.on("session_before_compact", async ({ signal }) => void (signal.aborted || (await once(signal, "abort"))));
}
"""


def start(world, *commands):
    tui = world.tui()
    tui.await_text("main")
    world.await_event("branch.entered")
    for number, command in enumerate(commands, 1):
        tui.enter(command)
        world.await_event("command.received", number)
    return tui


def test_the_widget_follows_the_loop_and_the_report_is_collapsed(make_world):
    world = make_world(say(), call("write", path="fixed", content=""), say())
    gated = "/gauntlet add tests test -f fixed || { seq 990 999; exit 1; }; until test -f go; do sleep 0.05; done"
    tui = start(world, "/gauntlet add lint true", gated, "/goal fix it")
    tui.await_text("Goal: fix it · iteration 1/10")
    screen = wait_until(lambda: re.search(r"▸ tests  running [1-9]\d*s", tui.screen()), "the elapsed time").string
    assert "✓ lint" in screen
    assert "Gauntlet failed (iteration 1/10); failing: tests (ctrl+o to expand)" in screen
    assert "995" not in screen
    tui.press("C-o")
    tui.await_text("995")
    world.write("go", "")
    tui.await_text("Goal passed")
    tui.await_gone("· iteration 1/10")


@pytest.mark.parametrize(
    ("step", "check", "sign"),
    [
        (hang(), "true", "agent.turn_started"),
        (say(), "sleep 606", "check.started"),
        (fail(429, "try again in 20 minutes"), "true", "wait.started"),
    ],
    ids=["model", "check", "wait"],
)
def test_one_escape_pauses(make_world, step, check, sign):
    world = make_world(step)
    tui = start(world, f"/gauntlet add t {check}", "/goal go")
    world.await_event(sign)
    world.await_requests(1)
    if sign == "wait.started":
        tui.await_text("watchdog: rate_limit, attempt 1 in")
    tui.press("Escape")
    tui.await_text("Goal paused")
    world.await_event("agent.settled")
    world.await_no_process("sleep 606")
    assert len(world.requests) == 1


def compacting(make_world, summary, *rest, extension=None):
    """A Pi that is compacting between the model's stop and the verdict."""
    big = call("bash", command="seq 3000")
    steps = iter([big, big, say(tokens=127_000), *rest])
    world = make_world(lambda request: next(steps, say()) if "tools" in request.body else summary(world))
    world.configure(compaction={"keepRecentTokens": 100})
    if extension:
        (world.home.agent / "extensions" / "an-earlier-one.ts").write_text(extension)
    tui = start(world, "/gauntlet add t test ! -f broken", "/goal go")
    tui.await_text("ompacting")
    return world, tui


@pytest.mark.parametrize("extension", [None, SLOW_COMPACTOR], ids=["Pi's", "another extension's"])
def test_escape_in_a_compaction_pauses(make_world, extension):
    _, tui = compacting(make_world, lambda _: hang(), extension=extension)
    tui.press("Escape")
    tui.await_text("Goal paused")


def test_a_message_typed_in_a_compaction_goes_before_the_verdict(make_world):
    def summary(world):
        wait_until((world.project / "go").exists, "the gate")
        return say("summary")

    world, tui = compacting(make_world, summary, call("bash", command="touch broken"))
    tui.enter("one more thing")
    tui.await_text("Queued message")
    world.write("go", "")
    assert world.await_event("gauntlet.judged").verdict.failing.keys() == {"t"}


def test_a_brief_that_is_dropped_from_pis_queue_is_sent_again(make_world):
    world = make_world(call("bash", command="until test -f go; do sleep 0.05; done"), say())
    tui = start(world, "/gauntlet add t true")
    tui.enter("chat")
    world.await_requests(1)
    tui.enter("/goal the order")
    world.await_event("goal.briefed")
    tui.enter("a typo")
    tui.await_text("Steering: a typo")
    tui.press("M-Up")
    tui.await_gone("Steering: a typo")
    world.write("go", "")
    tui.await_text("Goal passed")
    assert "Goal: the order" in world.requests[-1].user_texts[-1]


def test_escape_cancels_a_run_on_request(make_world):
    world = make_world()
    tui = start(world, "/gauntlet add t sleep 607", "/gauntlet run")
    tui.await_text("▸ t  running")
    tui.press("Escape")
    tui.await_gone("▸ t  running")
    world.await_no_process("sleep 607")


def test_commands_complete_their_arguments(make_world):
    tui = start(make_world(), "/gauntlet add unusual true")
    tui.await_text("Added check")
    tui.type("/gauntlet rm u")
    tui.await_text("rm unusual")
    tui.press("Tab")
    tui.await_text("/gauntlet rm unusual")
    tui.press("Enter")
    tui.await_text("Removed check unusual")


@pytest.mark.parametrize("colour", [True, False])
def test_dogged_run_has_a_live_view(make_world, colour):
    world = make_world(say(), fail(429, "try again in 20 minutes"), env={} if colour else {"NO_COLOR": "1"})
    tui = world.tui(*DOGGED, "run", "[red]literal[/red]", "--check", "t=false", "--max-tokens", "900")
    screen = tui.await_text("attempt 1 in")
    for shown in ("Goal: [red]literal[/red]", "Iteration 1/10", "✗ t  exit 1", "100 of 900 tokens"):
        assert shown in screen
    assert ("\x1b[31m" in tui.screen("-e")) == colour
    tui.press("C-c")
    assert "dogged run --resume" in tui.await_text("ended 7")
