"""The ways in: a wheel, a git URL, and `pi install`. These fetch the dependencies, as a user's install does."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from pi_dogged.demo.model import fail, say

ROOT = Path(__file__).parents[2]
FIRST_RELEASE = "acf569f"
GOAL = ("-p", "/gauntlet add t true", "/goal go")
pytestmark = pytest.mark.timeout(400)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The work tree as a repository of its own, so that a build leaves nothing in ours."""
    copy = tmp_path_factory.mktemp("source") / "pi-dogged"
    listed = subprocess.check_output(["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT, text=True)
    for name in filter(lambda name: name and os.path.lexists(ROOT / name), listed.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "copy"]):
        subprocess.run([*git, *arguments], cwd=copy, check=True)
    return copy


def installer_settings():
    """How this machine reaches its package index, which a scratch home would not know."""
    names = [
        name
        for name in os.environ
        if name.upper().startswith(("PIP_", "UV_")) or "CERT" in name or "PROXY" in name.upper()
    ]
    return {name: os.environ[name] for name in names}


def path_with_only(folder, *programs):
    folder.mkdir()
    for program in programs:
        (folder / program).symlink_to(shutil.which(program))
    return str(folder)


def test_the_wheel_holds_every_source_file_and_works_outside_the_checkout(make_world, checkout, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--installer", "uv", "-o", tmp_path, checkout], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    package = checkout / "src/pi_dogged"
    sources = {
        str(Path(folder, name).relative_to(package.parent))
        for folder, _, names in os.walk(package, followlinks=True)
        for name in names
        if "__pycache__" not in folder
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == sources

    subprocess.run(["uv", "venv", "-q", "-p", sys.executable, tmp_path / "venv"], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "-p", tmp_path / "venv", wheel], check=True)
    dogged, world = tmp_path / "venv/bin/dogged", make_world(install=False)
    assert "Run: dogged install" in world.run(dogged, "doctor").stdout
    assert world.run(dogged, "install").returncode == 0
    assert world.run(dogged, "doctor").returncode == 0
    assert "Goal passed" in world.pi(*GOAL).stderr
    assert world.run(dogged, "report", "-o", "page.html").returncode == 0
    assert world.run(dogged, "uninstall").returncode == 0
    assert world.pi("-p", "/goal go").stderr == ""


def test_from_a_git_url_the_demo_shows_an_outage_a_crash_a_failure_and_the_pass(make_world, checkout, tmp_path):
    subprocess.run(["uv", "venv", "-q", "-p", sys.executable, tmp_path / "venv"], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "-p", tmp_path / "venv", f"git+{checkout.as_uri()}"], check=True)
    world = make_world(install=False)
    before = sorted(world.root.rglob("*"))
    done = world.run(tmp_path / "venv/bin/dogged", "demo")
    assert done.returncode == 0, done.stdout + done.stderr
    order = [
        done.stdout.index(text)
        for text in (
            "scripted",
            "503",
            "SIGKILL",
            "Sent the model back",
            "The reviewer refused",
            "the other half of the goal",
            "Goal passed",
            "$ dogged audit",
        )
    ]
    assert order == sorted(order)
    assert (sorted(world.root.rglob("*")), world.requests) == (before, [])


@pytest.mark.parametrize("builder", ["uv", "venv"])
def test_pi_install_builds_its_own_python_on_first_use(make_world, checkout, tmp_path, builder):
    tools = path_with_only(tmp_path / "bin", "pi", "node", "bash", "env", "cat", *(["uv"] if builder == "uv" else []))
    (tmp_path / "bin/python3").symlink_to(Path(sys.executable).resolve())
    world = make_world(say(), fail(503, "down"), say("back"), install=False, env=installer_settings() | {"PATH": tools})
    assert world.pi("install", checkout).returncode == 0
    first = world.pi("-p", "one", "two", timeout=300)
    assert (first.returncode, first.stdout) == (0, "back\n"), first.stderr
    assert "setting up its Python environment" in first.stderr
    command = next(line.split()[-1] for line in first.stderr.splitlines() if "command line is" in line)
    assert "as the Pi package" in world.run(command, "doctor").stdout

    world.dogged("install")
    both_ways = world.pi(*GOAL)
    assert (both_ways.returncode, both_ways.stderr.count("Goal passed")) == (0, 1)
    assert "setting up" not in both_ways.stderr
    assert len(world.events("session.opened")) == 2

    if builder == "uv":
        assert world.run(Path(command).with_name("python"), "-c", "import dbos").returncode == 1
        world.env["PATH"] += f":{Path(shutil.which('git')).parent}"
        world.commit_all()
        batch = world.run(command, "batch", world.write("../plan.md", "- The goal"), "--check", "t=true", timeout=300)
        assert (batch.returncode, "installing what this command needs" in batch.stderr) == (0, True), batch.stderr


def test_what_the_first_release_installed_works_after_an_update(make_world, checkout, tmp_path):
    """Its environment, the `dogged` in it, and the file that this `dogged install` wrote. All lack a dependency."""
    package = tmp_path / "package"
    subprocess.run(["git", "archive", "-o", tmp_path / "old.tar", FIRST_RELEASE], cwd=ROOT, check=True)
    package.mkdir()
    subprocess.run(["tar", "xf", tmp_path / "old.tar"], cwd=package, check=True)
    world = make_world(install=False, env=installer_settings() | {"UV_CACHE_DIR": str(tmp_path / "uv")})
    assert world.pi("install", package).returncode == 0
    assert "Goal passed" in world.pi(*GOAL, timeout=300).stderr
    (old,) = world.home.root.glob("python/*")
    assert world.run(old / "bin/dogged", "install").returncode == 0
    assert world.run(old / "bin/python", "-c", "import filelock").returncode == 1

    shutil.rmtree(package)
    shutil.copytree(checkout, package, symlinks=True)
    listed = world.run(old / "bin/dogged", "sessions", "--json", timeout=300)
    assert (listed.returncode, len(listed.stdout.splitlines())) == (0, 1), listed.stderr
    assert "setting up its Python environment" in listed.stderr
    assert world.run(old / "bin/dogged", "verify").stderr == ""

    with_braces = ("-p", "/gauntlet protect *.{py,ts}", *GOAL[1:])
    as_package_and_file = world.pi(*with_braces)
    assert as_package_and_file.stderr.count("Goal passed") == 1
    assert world.pi("remove", package).returncode == 0
    assert "Goal passed" in world.pi(*with_braces).stderr
    assert len(list(world.home.root.glob("python/*"))) == 2


def test_pi_install_names_what_is_missing(make_world, checkout, tmp_path):
    world = make_world(say("hi"), install=False, env={"PATH": path_with_only(tmp_path / "bin", "pi", "node")})
    world.pi("install", checkout)
    done = world.pi("-p", "hello")
    assert (done.returncode, done.stdout) == (0, "hi\n")
    assert done.stderr.count("needs Python 3.11 or newer, or uv") == 1


def test_doctor_names_the_extensions_that_dogged_replaces(make_world):
    world = make_world()
    (world.home.agent / "settings.json").write_text('{"packages": ["npm:pi-gauntlet@0.1.0", {"source": "npm:other"}]}')
    (world.home.agent / "extensions/error-watchdog.ts").touch()
    done = world.dogged("doctor")
    assert (done.returncode, done.stdout.count("✗")) == (1, 2)
    assert "pi remove npm:pi-gauntlet@0.1.0" in done.stdout
