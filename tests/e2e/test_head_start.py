"""In a large repository, the first request overlaps the recording of the files, and no edit does."""

import pytest

from pi_dogged.demo.model import call, say
from pi_dogged.infra.files.project import MANY_FILES
from pi_dogged.infra.locks import locked


@pytest.mark.parametrize("then", ["nothing", "/goal pause", "close"])
def test_no_tool_runs_until_the_originals_are_recorded(make_world, then):
    world = make_world(call("write", path="f0", content="new"), say())
    for number in range(MANY_FILES):
        world.write(f"f{number}", "old")
    world.commit_all()
    pi = world.rpc()
    pi.command("/gauntlet add t grep -q new f0")
    with locked(world.home.contents / "lock", timeout_s=0):  # The record waits for it.
        pi.command("/goal go")
        world.await_event("agent.tool_started")
        if then == "close":
            pi.process.stdin.close()
            world.await_event("session.closed")
        elif then != "nothing":
            pi.command(then)
            pi.await_settled()
        assert (world.project / "f0").read_text() == "old"
    if then == "nothing":
        assert world.await_event("goal.ended").status == "passed"
        assert world.events("edits.found")[0].edits.changed.first == ("f0",)
    else:
        pi.close()
        assert (world.project / "f0").read_text() == "old"
