"""What a loop costs in a large repository, against `git status` there."""

import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure, timed
from pi_dogged.demo.model import Request, Step, say
from rig.world import World

SIZES = [int(size) for size in os.environ.get("FILES", "10000,100000").split(",")]
ROUNDS = 7
TURNS = 8
GOAL = ("-p", "/gauntlet add t false", "/goal go")


def big(root: Path) -> Iterator[Figure]:
    for size in SIZES:
        yield from _measure(root / str(size), size)


def _measure(root: Path, size: int) -> Iterator[Figure]:
    edits, memory = itertools.count(), [0]

    def edit(_: Request) -> Step:
        ours.write("p0/m0/f1.py", f"VALUE = -{next(edits)}\n")
        if ours.env["PI_GAUNTLET_MAX_ITERATIONS"] == "100":
            memory.extend(feeder.memory_info().rss for feeder in ours.processes("pi_dogged.feeder"))
        return say()

    with (
        World(root / "a", [edit], env={"PI_GAUNTLET_STUCK_AFTER": "0"}) as ours,
        World(root / "b", [say()], install=False) as bare,
    ):
        fill(ours, size)
        rounds = []
        for _ in range(ROUNDS + 1):
            status = median(timed(lambda: ours.run("git", "status")) for _ in range(5))
            (pi_start,) = _waits(bare, "-p", "go", cwd=ours.project)
            ours.env["PI_GAUNTLET_MAX_ITERATIONS"] = str(TURNS)
            start, first_turn, *turns = _waits(ours, *GOAL)
            rounds.append((status, median(turns), start - pi_start, start + first_turn - pi_start))
        status, turn, start, prepared = (median(each) for each in zip(*rounds[1:], strict=True))
        name = f"{size:,} files"
        yield Figure(f"{name}: `git status`", f"{status * 1000:.0f} ms")
        yield _against(f"{name}: last byte to next request", turn, 3 * status + 0.05)
        yield _against(f"{name}: first request, beyond Pi's start", start, 5 * status)
        yield Figure(f"{name}: second request, beyond Pi's start", f"{prepared * 1000:.0f} ms")

        before = disk_use(ours.home.root)
        ours.env["PI_GAUNTLET_MAX_ITERATIONS"] = "100"
        assert len(_waits(ours, *GOAL)) == 101
        yield Figure(
            f"{name}: disk for a goal of 100 iterations", f"{(disk_use(ours.home.root) - before) / 1e6:.1f} MB"
        )
        megabytes = memory[-1] / 2**20
        yield Figure(f"{name}: the feeder's memory at its end", f"{megabytes:.0f} MB (bar 60)", megabytes < 60)
        ends = [event.tree for event in ours.events("files.inspected")[-200:]]
        assert None not in ends
        assert len(set(ends)) == 100, "an edit went unseen"
        assert all(event.id for event in ours.events("originals.recorded"))
        assert all(event.starting_files.tree for event in ours.events("files.pinned"))


def fill(world: World, size: int) -> None:
    """Twenty files to a folder, packed as after a clone."""
    for n in range(size):
        world.write(f"p{n // 1000}/m{n // 20 % 50}/{'' if n % 10 else 'test_'}f{n}.py", f"VALUE = {n}\n" * 20)
    time.sleep(1)  # Git reads a file at every `status` if it is as young as the index.
    world.git("init", "-q")
    world.git("-c", "core.bigFileThreshold=1", "add", "-A")
    world.git("-c", "gc.auto=0", "commit", "-qm", "start")
    world.git("repack", "-adq", "--window=0")


def _waits(world: World, *arguments: str, **options: object) -> list[float]:
    """The seconds before each request of one run of Pi, from its start or from the model's last byte."""
    known, began = len(world.requests), time.monotonic()
    world.pi(*arguments, timeout=1200, **options)
    requests = world.requests[known:]
    return [
        each.received - since for each, since in zip(requests, [began, *(r.answered for r in requests)], strict=False)
    ]


def _against(what: str, seconds: float, bar: float) -> Figure:
    return Figure(what, f"{seconds * 1000:.0f} ms (bar {bar * 1000:.0f})", seconds <= bar)


def disk_use(folder: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))
