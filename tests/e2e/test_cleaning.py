"""DOGGED_HOME is inside the project, and the model runs `git clean -fdx`."""

from dataclasses import replace

import pytest

from pi_dogged.demo.model import call, say
from pi_dogged.infra import locks
from rig.world import DOGGED

WARNING = "The journal was deleted while in use"


def bash(command):
    return call("bash", command=command)


@pytest.fixture
def make_project(make_world):
    def make(*script):
        world = make_world(*script)
        world.home = replace(world.home, root=world.project / ".dogged")
        world.env["DOGGED_HOME"] = str(world.home.root)
        world.write("tests/check", "test -e done\n")
        world.commit_all()
        return world

    return make


def test_pi_says_so_and_the_journal_stays_whole(make_project):
    world = make_project(say(), bash("git clean -fdx"), say(), bash("touch done"), say())
    done = world.pi("-p", "/gauntlet add t sh tests/check", "/gauntlet protect tests", "/goal go")
    assert (done.returncode, done.stderr.count(WARNING)) == (0, 1), done.stderr
    assert world.dogged("verify").returncode == 0
    assert (world.replay()["status"], len(world.events("gauntlet.judged"))) == ("passed", 3)
    assert world.dogged("restore", "2").returncode == 0
    assert not (world.project / "done").exists()
    assert world.git("status", "--porcelain") == ""


def test_losing_the_pins_does_not_excuse_a_changed_test(make_project):
    world = make_project(bash("echo true > tests/check; git clean -fdx"), say())
    done = world.dogged("run", "go", "--check", "t=sh tests/check", "--protect", "tests")
    assert (done.returncode, world.replay()["status"]) == (6, "blocked"), done.stdout + done.stderr
    assert WARNING in done.stdout


def test_a_run_keeps_its_lock_and_its_flags_and_survives_a_crash_at_that_moment(make_project):
    wait = bash("until test -e ../go; do sleep 0.1; done; touch done")
    world = make_project(bash("git clean -fdx; kill -9 $PPID"), wait, say())
    run = world.spawn(*DOGGED, "run", "go", "--check", "t=test -e done")
    world.await_requests(2)
    session = world.replay()["session"]
    assert world.home.runner_plan(session).exists()
    assert locks.is_held(world.home.runner_lock(session))
    (world.root / "go").touch()
    out, err = run.communicate(timeout=60)
    assert (run.returncode, WARNING in out) == (0, True), out + err
    assert world.dogged("verify").returncode == 0
