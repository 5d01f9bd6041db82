"""The sandbox, with dummy files in a scratch home. That lies outside the temporary folder, which is writable."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from pi_dogged.demo.model import call, refuse, say
from rig.world import World

SECRET = "dummy-secret-text"
DONE = call("bash", command="touch done")


@pytest.fixture
def make_world():
    scratch = Path(__file__).parents[2] / ".venv" / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    root, worlds = Path(tempfile.mkdtemp(dir=scratch)), []

    def make_world(*steps, **options):
        world = World(root / str(len(worlds)), steps, **options)
        worlds.append(world)
        world.write("../home/.ssh/key", SECRET)
        world.write("../other/file", "theirs")
        return world

    yield make_world
    for world in worlds:
        world.__exit__()
    shutil.rmtree(root)


def results_of(world):
    return [str(each["content"]) for each in world.requests[-1].body["messages"] if each["role"] == "tool"]


def outcome_of(world, *flags):
    done = world.dogged("run", "make it", "--json", *flags)
    return json.loads(done.stdout.splitlines()[-1]), done.stderr


def test_the_shell_and_the_file_tools_stay_inside(make_world):
    def model(_):
        return next(steps, say())

    world = make_world(model, env={"OPENAI_API_KEY": SECRET, "OTHER": "kept"})
    bystander, checkout = world.spawn("sleep", "600"), world.project
    world.write("notes.md", "Set OPENAI_API_KEY.")
    world.commit_all()
    refused = [
        call("bash", command="cat ~/.ssh/key"),
        call("bash", command=f"echo x > {checkout}/notes.md"),
        call("bash", command="echo x >> ~/.profile"),
        call("bash", command="cat ~/.pi/agent/models.json"),
        call("bash", command=f"kill {bystander.pid}"),
        call("read", path="key"),
        call("write", path="theirs", content="x"),
        call("edit", path="theirs", edits=[{"oldText": "theirs", "newText": "x"}]),
        call("grep", pattern="dummy", path="~"),
    ]
    ordinary = [
        call("write", path="a/b.txt", content="é one"),
        call("edit", path="a/b.txt", edits=[{"oldText": "one", "newText": "two"}]),
        call("read", path="a/b.txt"),
        call("bash", command="sleep 600 >/dev/null 2>&1 & echo $! > pid"),
        call("bash", command="sleep 600", timeout=0.2),
        call("bash", command='kill $(cat pid) && rm pid key theirs && git add -A && git commit -qm "Add b" && env'),
    ]
    links = call("bash", command=f"ln -s ~/.ssh/key key; ln -s {world.root}/other/file theirs")
    steps = iter([links, *refused, *ordinary])
    tools = "--tools", "bash,read,write,edit,grep,gauntlet"
    outcome, said = outcome_of(world, "--worktree", "--check", "t=grep -q two a/b.txt", "--", *tools)

    results = results_of(world)
    assert [text for text in results[1 : len(refused) + 1] if "The sandbox refused" not in text] == []
    assert ("é two" in results[-4], "timed out" in results[-2], "OTHER=kept" in results[-1]) == (True, True, True)
    assert SECRET not in str(results)
    assert ((world.root / "other/file").read_text(), bystander.poll()) == ("theirs", None)
    assert (world.git("status", "--short"), (world.home.user / ".profile").exists()) == ("", False)
    assert (outcome["status"], outcome["sandbox"]["withheld"]) == ("passed", ["OPENAI_API_KEY"])
    assert "--pass-env OPENAI_API_KEY" in said


def test_a_refused_check_names_the_flag_that_opens_it(make_world):
    world = make_world(say(), env={"GH_TOKEN": "dummy"})
    check = "--check", f't=cat ~/.ssh/key > {world.root}/other/file && test "$GH_TOKEN"'
    done = world.dogged("run", "make it", *check, "--max-iterations", "1")
    assert (done.returncode, f"--writable {world.root}/other/file" in done.stdout) == (3, True), done.stdout
    opened = "--writable", "../other", "--readable", "../home/.ssh", "--pass-env", "GH_TOKEN"
    assert outcome_of(world, *check, *opened)[0]["status"] == "passed"
    unconfined, _ = outcome_of(world, *check, "--no-sandbox")
    assert (unconfined["status"], unconfined["sandbox"]) == ("passed", None)


def test_a_new_hook_is_a_hard_doubt(make_world):
    hook = call("bash", command="echo : > .git/hooks/pre-push; git config core.pager less; git switch -c x; touch done")
    world = make_world(hook, say(), call("gauntlet", action="stop"), say(), reviews=[refuse("No.")])
    world.commit_all()
    (doubt,) = outcome_of(world, "--check", "t=test -f done")[0]["evidence"]["doubts"]
    assert (doubt["kind"], doubt["hard"]) == ("launch_point_changed", True)
    assert doubt["detail"].endswith("git config core.pager, git hook pre-push")


def test_the_users_own_pi_is_confined_for_a_goal_if_they_ask(make_world):
    write = call("bash", command="echo x > ../other/file; touch done")
    world = make_world(write, say(), write, say(), env={"PI_GAUNTLET_SANDBOX": "true"})
    done = world.pi("-p", "/gauntlet add t test -f done && ! cat ~/.ssh/key", "/goal make it")
    assert (done.returncode, (world.root / "other/file").read_text()) == (0, "theirs"), done.stderr
    world.pi("-p", "with no goal")
    assert (world.root / "other/file").read_text() == "x\n"


def test_a_command_that_kills_the_helper_ends_no_confinement(make_world):
    world = make_world(call("bash", command="kill -9 $PPID"), call("bash", command="cat ~/.ssh/key"), DONE, say())
    assert outcome_of(world, "--check", "t=test -f done")[0]["status"] == "passed"
    assert "The sandbox refused" in results_of(world)[1]
