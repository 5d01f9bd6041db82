"""What the copy for the original tests costs, and what goals cost on the disk."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.big import SIZES, disk_use, fill
from benchmarks.figures import Figure, timed
from pi_dogged.demo.model import call, say
from pi_dogged.infra.aside.copies import copy_of
from pi_dogged.infra.files.project import open_project
from rig.world import World

GOALS = 100
_CRATE = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
_TEST = "#[test]\nfn adds() {{ assert_eq!(calc::add(2, 3), {}); }}\n"


def aside(root: Path) -> Iterator[Figure]:
    yield from _second_use(root / "large", SIZES[-1])
    yield _cargo(root / "cargo")
    yield _goals(root / "goals")


def _second_use(root: Path, size: int) -> Iterator[Figure]:
    with World(root, [say()], install=False) as world:
        fill(world, size)

        def use(number: int) -> float:
            world.write("p0/m0/f1.py", f"VALUE = -{number}\n")
            time.sleep(1)  # As after a check.
            began = time.perf_counter()
            with open_project(world.project, world.home, "goal") as project, copy_of(project) as copy:
                copy.become({"p0/m0/test_f0.py": ("644", b"old")})
                took = time.perf_counter() - began
                assert (copy.top / "p0/m0/f1.py").read_text() == f"VALUE = -{number}\n"
            return took

        yield Figure(f"{size:,} files: the first use of the copy", f"{use(0):.1f} s")
        rounds = [(use(n), median(timed(lambda: world.run("git", "status")) for _ in range(3))) for n in range(1, 8)]
        later, status = (median(each) for each in zip(*rounds, strict=True))
        for name, seconds in (("second use", rounds[0][0]), ("later uses", later)):
            said = f"{seconds * 1000:.0f} ms (bar {3000 * status:.0f}, which is 3× `git status`)"
            yield Figure(f"{size:,} files: {name}", said, seconds <= 3 * status)


def _cargo(root: Path) -> Figure:
    env = {
        name: os.environ.get(name, str(Path.home() / f".{name[:-5].lower()}")) for name in ("CARGO_HOME", "RUSTUP_HOME")
    }
    script = [
        step
        for total in (5, "2 + 3")
        for step in (call("write", path="tests/add.rs", content=_TEST.format(total) + "\n"), say())
    ]
    with World(root, script, env=env, install=False) as world:
        world.write("Cargo.toml", _CRATE.format("calc") + '[dependencies]\ndep = { path = "vendor/dep" }\n')
        world.write("vendor/dep/Cargo.toml", _CRATE.format("dep"))
        world.write("vendor/dep/src/lib.rs", "pub const ZERO: i32 = 0;\n")
        world.write("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 { a + b + dep::ZERO }\n")
        world.write("tests/add.rs", _TEST.format(5))
        world.write(".gitignore", "target\n")
        world.commit_all()
        for _ in range(2):
            assert world.dogged("run", "Tidy the test", "--check", "tests=cargo test", timeout=300).returncode == 0
        logs = [Path(event.results[0].log).read_text() for event in world.events("originals.run_finished")]
        built = [log.count("Compiling dep") for log in logs]
        return Figure("Cargo: dependencies built in the first use and the second", f"{built}", built == [1, 0])


def _goals(root: Path) -> Figure:
    def model(request):
        is_done = request.body["messages"][-1]["role"] == "tool"
        return say() if is_done else call("bash", command="echo $RANDOM >> notes")

    with World(root, [model], install=False) as world:
        for number in range(200):
            world.write(f"src/{number}.txt", os.urandom(5000).hex())
        world.commit_all()
        for _ in range(GOALS):
            assert world.dogged("run", "Add a note", "--check", "t=true").returncode == 0
        size = disk_use(world.home.root) / 1e6
        return Figure(f"Disk for {GOALS} goals on a 2 MB project", f"{size:.1f} MB (bar 20)", size < 20)
