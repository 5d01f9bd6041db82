"""What "passed" means: goalposts, protected files, the seed, and checkpoints."""

import pytest

from pi_dogged.demo.model import call, say
from rig.waiting import wait_until

SWAP = call("gauntlet", action="add_check", name="t", command="true")
SEED = {"checks": {"seeded": "touch ran"}}


def bash(command):
    return call("bash", command=command)


def answer(pi, number, confirmed):
    dialog = wait_until(lambda: pi.of("confirm")[number:], "a question")[0]
    pi.write({"type": "extension_ui_response", "id": dialog["id"], "confirmed": confirmed})
    return dialog


def test_without_a_ui_the_model_cannot_move_the_goalposts(make_world):
    raise_limit = bash("echo '{\"maxIterations\": 99}' > ~/.pi/gauntlet.json")
    world = make_world(
        SWAP,
        call("gauntlet", action="remove_check", name="t"),
        call("gauntlet", action="start", goal="something easier"),
        raise_limit,
        say(),
    )
    world.home.gauntlet_settings.write_text('{"maxIterations": 1}')
    assert world.pi("-p", "/gauntlet add t false", "/goal go").returncode == 3
    assert ["only the user may" in result for result in world.requests[3].texts("tool")] == [True] * 3
    assert world.replay()["checks"][0]["command"] == "false"


def test_with_a_ui_the_user_is_asked(make_world):
    world = make_world(SWAP, SWAP, say())
    pi = world.rpc()
    pi.command("/gauntlet add t false")
    pi.command("/goal go")
    dialog = answer(pi, 0, confirmed=False)
    assert "now: false\n  new: true" in dialog["message"]
    assert dialog["timeout"] == 60_000
    answer(pi, 1, confirmed=True)
    pi.await_notice("Goal passed")
    refused, replaced = world.requests[-1].texts("tool")
    assert "the user did not agree" in refused
    assert replaced == "Replaced check t: true"


def test_a_protected_file_touched_by_any_route_means_no_pass(make_world):
    shortcuts = {
        "echo true > tests/check.sh": "tests/check.sh (changed)",
        "rm tests/check.sh": "tests/check.sh (deleted)",
        "git checkout tests; echo tests/skip >> .gitignore; touch tests/skip": "tests/skip (added)",
    }
    steps = [step for shortcut in shortcuts for step in (bash(shortcut), say())]
    world = make_world(*steps, env={"PI_GAUNTLET_MAX_ITERATIONS": "3"})
    world.write("tests/check.sh", "false")
    world.commit_all()
    done = world.pi("-p", "/gauntlet add t true", "/gauntlet protect tests/**", "/goal go")
    assert done.returncode == 3
    for named, report in zip(shortcuts.values(), world.requests[-1].user_texts[1:], strict=True):
        assert named in report


def test_caches_and_ignored_files_are_no_tampering_and_changed_tests_are_listed(make_world):
    work = "mkdir tests/__pycache__; touch tests/__pycache__/a.pyc tests/run.log; echo x > test_other.py"
    world = make_world(bash(work), say())
    world.write("tests/check.sh", "true")
    world.write(".gitignore", "*.log\n")
    world.commit_all()
    done = world.pi("-p", "/gauntlet add t true", "/gauntlet protect tests", "/goal go")
    assert done.returncode == 0
    assert "Test files changed during the loop: test_other.py (added)." in done.stderr


def test_a_seed_is_shown_and_the_sessions_own_state_wins(make_world):
    world = make_world()
    world.write(".pi/gauntlet.json", '\ufeff{\r\n // ours\r\n "checks": {"seeded": "touch ran",},\r\n}')
    assert "· seeded: touch ran" in world.pi("-p", "hello", "/gauntlet rm seeded").stderr
    again = world.pi("-p", "--continue", "/gauntlet").stderr
    assert "differs from this session's checks (seeded)" in again
    assert "No checks" in again
    assert not (world.project / "ran").exists()


def test_an_untrusted_project_seeds_nothing(make_world):
    world = make_world()
    world.write(".pi/gauntlet.json", SEED)
    assert "No checks" in world.pi("-p", "--no-approve", "/gauntlet").stderr


@pytest.mark.parametrize(("flags", "runs"), [((), False), (("--approve",), True)])
def test_the_model_is_first_to_run_a_seed_only_with_approval(make_world, flags, runs):
    world = make_world(call("gauntlet", action="run"), say())
    world.write(".pi/gauntlet.json", SEED)
    world.pi("-p", *flags, "go")
    assert (world.project / "ran").exists() == runs
    assert ("--approve" in world.requests[1].texts("tool")[0]) != runs


def test_the_user_approves_a_seed_once(make_world):
    world = make_world(call("gauntlet", action="run"), call("gauntlet", action="run"), say())
    world.write(".pi/gauntlet.json", SEED)
    pi = world.rpc()
    pi.send("prompt", message="go")
    assert "seeded: touch ran" in answer(pi, 0, confirmed=True)["message"]
    pi.await_settled()
    assert (len(pi.of("confirm")), len(world.events("check.finished"))) == (1, 2)


def test_bad_settings_and_a_bad_seed_are_named_and_pi_works(make_world):
    world = make_world(env={"PI_GAUNTLET_STUCK_AFTER": "often"})
    world.home.gauntlet_settings.write_text('{"maxIteration": 3}')
    world.write(".pi/gauntlet.json", {"checks": {"a": "true", "b": {"command": "true", "retries": -1}}})
    done = world.pi("-p", "hello", "/gauntlet")
    assert done.returncode == 0
    for told in ("PI_GAUNTLET_STUCK_AFTER: stuckAfter must be", 'did you mean "maxIterations"?', "checks.b.retries"):
        assert done.stderr.count(told) == 1
    assert "No checks. Add one" in done.stderr


def test_a_check_that_passes_on_a_retry_is_flaky(make_world):
    world = make_world()
    world.write(".pi/gauntlet.json", {"checks": {"t": {"command": "! mkdir ../once", "retries": 1}}})
    done = world.pi("-p", "/goal go")
    assert (done.returncode, "flaky: t." in done.stderr.splitlines()[-1]) == (0, True)


def test_a_cached_check_is_run_for_real_before_the_pass(make_world):
    world = make_world(say(), say(), bash("touch fixed"), say())
    world.write("a.ts", "")
    checks = {"types": {"command": "echo run >> ../runs", "inputs": ["*.ts"]}, "tests": "test -f fixed"}
    world.write(".pi/gauntlet.json", {"checks": checks})
    assert world.pi("-p", "/goal go").returncode == 0
    assert (world.root / "runs").read_text() == "run\nrun\n"
    assert len(world.events("check.reused")) == 2


def test_parallel_checks_run_side_by_side(make_world):
    def meets(mine, other):
        return f"/gauntlet add {mine} touch {mine}; until test -f {other}; do sleep 0.05; done"

    world = make_world(env={"PI_GAUNTLET_PARALLEL": "true"})
    assert world.pi("-p", meets("a", "b"), meets("b", "a"), "/goal go").returncode == 0


def test_restore_brings_back_an_iteration_and_can_be_undone(make_world):
    steps = [step for value in ("good", "bad", "good", "worst") for step in (bash(f"echo {value} > f"), say())]
    world = make_world(*steps, env={"PI_GAUNTLET_MAX_ITERATIONS": "3"})
    file = world.write("f", "start\n")
    world.write(".gitignore", "private\n")
    world.commit_all()
    index = (world.project / ".git/index").read_bytes()
    pi = world.rpc()
    pi.command("/gauntlet add good grep -q good f")
    pi.command("/gauntlet add never false")
    assert "Goal exhausted" in pi.ask("/goal go")
    assert "tried before, in iteration 1" in world.requests[6].user_texts[-1]
    assert "fixed: good; still failing: never" in world.requests[6].user_texts[-1]
    private = world.write("private", "mine")

    for command, content in (("", "good"), ("undo", "worst"), ("2", "bad")):
        assert "Restored" in pi.command(f"/goal restore {command}")
        assert file.read_text() == f"{content}\n"
    pi.close()
    assert "There are: 0, 1, 2, 3, 4" in world.dogged("restore", "9").stderr
    assert (private.read_text(), (world.project / ".git/index").read_bytes()) == ("mine", index)
