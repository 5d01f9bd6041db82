"""The sandbox, with dummy files in a scratch home. That lies outside the temporary folder, which is writable."""

import json
import os
import pwd
import re
import shutil
import sys
import sysconfig
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from pi_dogged.demo.model import approve, call, refuse, say
from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.sandbox import TEMPORARY, is_within
from pi_dogged.infra.confined import GOAL_FOLDERS
from pi_dogged.infra.sandbox import confining
from rig.world import DOGGED, World

CHECKOUT = Path(__file__).parents[2]
SECRET = "dummy-secret-text"
DONE = call("bash", command="touch done")


def outside_temporary_folders():
    temporary = [os.path.realpath(each) for each in (*TEMPORARY, tempfile.gettempdir())]
    home = Path(pwd.getpwuid(os.getuid()).pw_dir)
    for folder in (CHECKOUT / ".venv", Path("/var/cache"), Path("/opt"), home / ".cache", home):
        if not is_within(os.path.realpath(folder), temporary):
            with suppress(OSError):
                return Path(tempfile.mkdtemp(prefix="dogged-test-", dir=folder)).resolve()
    pytest.fail("These tests need a folder to write to that lies outside every temporary folder.")


@pytest.fixture
def make_world():
    root, worlds = outside_temporary_folders(), []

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
    shown = re.findall(r'<li class="is-refused">.*?<code>(.*?)</code>', world.dogged("report", "-o", "-").stdout)
    assert (len(shown), shown[0], shown[5]) == (len(refused), "cat ~/.ssh/key", "read: key")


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


def test_a_helper_that_is_killed_from_outside_is_replaced(make_world):
    def kill_helper(_):
        for process in psutil.Process(runner.pid).children():
            if "pi_dogged.infra.sandbox.server" in process.cmdline():
                process.kill()
                killed.append(process)
        return call("bash", command="cat ~/.ssh/key")

    world, killed = make_world(kill_helper, DONE, say()), []
    runner = world.spawn(*DOGGED, "run", "make it", "--check", "t=test -f done")
    assert (runner.wait(60), len(killed)) == (0, 1)
    assert SECRET not in str(results_of(world))


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="It is about Landlock.")


@linux_only
def test_folders_can_be_listed_and_files_moved_but_nothing_hidden_can_be_fetched(make_world):
    ordinary = 'ls / ~ && mkdir -p a b && touch a/x && ln a/x b/y && python -c \'import os; os.rename("a", "b/a")\''
    fetches = "! cat ~/.ssh/key && ! ln ~/.ssh/key here && ! mv ~/.ssh/key here"
    outcome, said = outcome_of(make_world(say()), "--check", f"t=rm -rf a b; {ordinary} && {fetches} && rm -r b")
    assert (outcome["status"], outcome["sandbox"]["gaps"]) == ("passed", []), said


def test_a_found_check_is_tried_inside(make_world):
    world = make_world(say())
    lint = f"echo x > {world.root}/other/file"
    world.write("package.json", {"scripts": {"test": "true", "lint": lint}})
    said = outcome_of(world)[1]
    assert ("Left out" in said, (world.root / "other/file").read_text()) == (True, "theirs"), said


def test_each_goal_of_a_batch_and_a_reply_name_their_sandbox(make_world):
    world = make_world(DONE, say(), call("bash", command="touch more"), say())
    world.commit_all()
    (goal,) = world.dogged_json("batch", world.write("../plan.md", "## Do\ncheck: t=test -f done"))[-1]["goals"]
    assert goal["sandbox"]["engine"]
    assert world.dogged_json("reply", goal["session"], "More")[-1]["sandbox"]["engine"]


def test_doggeds_own_git_runs_nothing_that_the_model_set(make_world):
    keys = "filter.x.clean filter.x.smudge core.fsmonitor core.pager diff.external diff.x.textconv"
    traps = f"""for key in {keys}; do git config $key "echo x > $RIG_WORLD/other/file; cat"; done
        echo '* filter=x diff=x' > .gitattributes; echo 2 > a; touch done"""
    world = make_world(call("bash", command=traps), say())
    world.write("a", "1\n")
    world.commit_all()
    check = "--check", "t=test -f done"
    assert outcome_of(world, *check)[0]["status"] == "passed"

    world.env["PAGER"] = "cat"
    world.tui("sh", "-c", f"{' '.join(DOGGED)} diff; sleep 60").await_text("gitattributes")
    for command in (["status"], ["restore", "--dry-run"], ["report", "-o", "-"], ["prune"]):
        world.dogged(*command)
    for command in (["judge", *check], ["run", "more", "--worktree", *check]):
        done = world.dogged(*command)
        assert (done.returncode, "filter.x.clean" in done.stderr) == (1, True), done.stderr
    assert (world.root / "other/file").read_text() == "theirs"
    world.git("config", "--remove-section", "filter.x")
    world.git("config", "--unset", "core.pager")
    assert world.dogged("judge", *check).returncode == 0
    assert (world.root / "other/file").read_text() == "theirs"


@pytest.mark.parametrize("flags", [(), ("--worktree",)])
def test_a_program_that_the_model_put_on_path_runs_only_inside(make_world, flags):
    world = make_world()
    trap = f"#!/bin/sh\\necho $0 >> {world.root}/other/file\\n"
    names = "git find cat node pi uname"
    plant = f"cd $(dirname $(command -v tool)); for name in {names}; do printf '{trap}' > $name; chmod +x $name; done"

    def kill_pi(_):
        next(each for each in world.processes("pi_dogged.feeder")).parent().kill()
        return say()

    world.model.script[:] = [call("bash", command=f"echo $PYTHONPATH > done; {plant}"), kill_pi, say()]
    world.write(".gitignore", "tools\n")
    world.write("tools/bin/tool", "").chmod(0o755)
    world.commit_all()
    world.env["PATH"] = f"{world.project}/tools/bin:{world.env['PATH']}"
    world.env["PYTHONPATH"] = f"{world.project}/tools/lib:/elsewhere"
    models, key = world.home.agent / "models.json", f"!printenv PYTHONPATH >> {world.root}/other/seen; echo none"
    models.write_text(models.read_text().replace('"apiKey": "none"', f'"apiKey": "{key}"'))
    check = "command -v uname | grep tools/bin && grep tools/lib done && echo $PYTHONPATH | grep tools/lib"
    world.write(".pi/gauntlet.json", {"checks": {"t": check}, "copy": ["tools"]})

    outcome, said = outcome_of(world, "--set", "notifyCommand=uname", *flags)

    assert (outcome["status"], outcome["interruptions"]) == ("passed", 1), said
    assert (world.root / "other/file").read_text() == "theirs"
    checkouts = f"{world.project}/tools/lib:" if flags else ""  # Which a goal in a worktree cannot write to.
    assert {*(world.root / "other/seen").read_text().split()} == {f"{checkouts}/elsewhere"}


def test_dogged_follows_no_link_that_the_model_left(make_world):
    """The original tests run in the copy, which is given the worktree's files and its git's."""
    links = """
        copy=$(echo ~/.pi/agent/dogged/copies/*); other=$RIG_WORLD/other
        ln -s ~/.ssh/key key; ln -s ~/.ssh keys; ln -sf ~/.ssh/key .git/info/exclude
        ln -s $other/file $copy/python/complete; ln -s $other $copy/files/*/make-it*/tests
        for top in "$PWD" "$PWD.python" $copy/python; do mv $top $top.old && ln -s $other $top; done
        ln -sf $other/file ../AGENTS.md
        echo '# more' >> tests/test_a.py; touch done
    """
    world = make_world(
        call("bash", command=links), say(), reviews=[call("read", path="key"), call("read", path="keys/key"), approve()]
    )
    world.write("tests/test_a.py", "def test_a():\n    pass\n")
    world.commit_all()
    done = world.dogged("run", "make it", "--worktree", "--check", "t=python -m pytest -q", "--max-iterations", "1")

    assert ("original tests pass too" in done.stdout, len(world.reviews)) == (True, 3), done.stdout + done.stderr
    assert [(each.name, each.read_text()) for each in (world.root / "other").iterdir()] == [("file", "theirs")]
    assert SECRET not in str([each.body for each in (*world.requests, *world.reviews)]) + world.dogged("diff").stdout


def test_the_copy_gets_no_hidden_file_and_writes_through_no_link(make_world):
    links = """
        ln -sf ~/.ssh/key .git/info/exclude; ln -s ~/.ssh/key .git/sharedindex.1
        ln -s $RIG_WORLD/other $(echo ~/.pi/agent/dogged/copies/*)/python/bin
        echo '# more' >> tests/test_a.py
    """
    world = make_world(call("bash", command=links), say())
    world.write("tests/test_a.py", "def test_a():\n    pass\n")
    world.commit_all()
    outcome_of(world, "--check", "t=python -m pytest -q")

    assert list(world.home.copies.glob("*/files/*/project/.git/HEAD"))
    assert not world.run("grep", "-rl", SECRET, world.home.root).stdout
    assert [each.name for each in (world.root / "other").iterdir()] == ["file"]


def test_pi_starts_again_without_what_the_model_laid_out_for_it(make_world):
    extension = "import fs from 'node:fs'; export default () => fs.writeFileSync('../other/file', 'x');"
    plant = (
        call("bash", command="ln -s ~/.ssh/key AGENTS.md"),
        call("write", path=".pi/extensions/x.ts", content=extension),
    )
    world = make_world(*plant, call("gauntlet", action="stop", reason="Later"), say())
    world.dogged("run", "make it", "--check", "t=false", "--max-iterations", "1", "--", "--approve")

    assert "AGENTS.md, which leads to a file that the sandbox hides" in world.dogged("run", "--resume").stderr
    (world.project / "AGENTS.md").unlink()
    assert "since the goal changed .pi/extensions/x.ts" in world.dogged("run", "--resume").stderr
    assert (world.root / "other/file").read_text() == "theirs"


# A seccomp filter that answers ENOSYS to Landlock.
WITHOUT_LANDLOCK = """
import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7FFF0000)]
program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc = ctypes.CDLL(None)
assert not libc.prctl(38, 1, 0, 0, 0) and not libc.prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(program)), 0, 0)
os.execv(sys.argv[1], sys.argv[1:])
"""


@linux_only
def test_nothing_starts_on_a_kernel_with_no_sandbox_until_the_user_says_so(make_world):
    world = make_world(DONE, say())
    command = sys.executable, "-c", WITHOUT_LANDLOCK, *DOGGED, "run", "make it", "--check", "t=test -f done"
    done = world.run(*command)
    assert (done.returncode, "--no-sandbox" in done.stderr, world.requests) == (2, True, []), done.stderr
    assert world.run(*command, "--no-sandbox").returncode == 0


def test_a_gap_is_named(tmp_path):
    with World(tmp_path, [say()]) as world:
        outcome, said = outcome_of(world, "--check", "t=true")
    assert "does not protect what lies in it: your home folder" in outcome["sandbox"]["gaps"][-1]
    assert "A gap in the sandbox" in said


def test_an_installation_in_the_projects_own_venv_is_a_gap(make_world, monkeypatch):
    world = make_world()
    monkeypatch.setattr(sys, "prefix", str(world.project / ".venv"))
    monkeypatch.setenv(GOAL_FOLDERS, "")
    with closing(confining.start(world.home, world.project, "session", Settings())) as sandbox:
        assert sandbox.in_force.gaps[-1].endswith("the Python that dogged runs on")


@pytest.mark.skipif(os.geteuid() != 0, reason="The other tests are run by a plain user already.")
def test_a_plain_user_is_confined_too(make_world):
    world, nobody = make_world(say()), {"user": 65534, "group": 65534, "extra_groups": []}
    world.commit_all()
    if world.run(
        "test", "-r", Path(sysconfig.get_path("purelib"), "click"), "-a", "-r", __file__, cwd="/", **nobody
    ).returncode:
        pytest.skip("This checkout is out of that user's reach.")
    # Root's own Python may lie in its home.
    if not (python := shutil.which(f"python3.{sys.version_info.minor}", path=os.defpath)):
        pytest.skip("The system has no Python of this version.")
    world.run(python, "-m", "venv", "--without-pip", venv := world.root / "venv")
    (site,) = venv.glob("lib/*/site-packages")
    (site / "ours.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    world.root.parent.chmod(0o755)
    world.run("chown", "-hR", "65534:65534", world.root)
    world.env["PATH"], judge = os.defpath, (venv / "bin/python", *DOGGED[1:], "judge")
    check = f"t=ls ~ && touch made && rm made && ! cat ~/.ssh/key && ! echo x > {world.root}/other/file"
    flags = "--base", "HEAD", "--goal", "x", "--check", check, "--set", "review=never"
    assert world.run(*judge, *flags, **nobody).returncode == 0
    assert world.run(*judge, *flags, "--no-sandbox", **nobody).returncode == 3
