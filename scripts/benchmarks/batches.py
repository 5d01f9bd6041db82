"""What a batch costs, and whether it keeps its promises when its processes are killed."""

import contextlib
import os
import random
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import psutil

from benchmarks.figures import Figure, timed
from pi_dogged.demo.model import Request, Step, call, say
from rig.batches import file_goals, files_on, obedient
from rig.world import DOGGED, World

WAIT_S = 10
KILLS, GOALS_A_ROUND = 100, 12


def writing_a_file(delay_s: float) -> Callable[[Request], Step]:
    """A goal that changed nothing would be spared its commit and its branch."""
    work = replace(call("bash", command="echo $RANDOM$RANDOM > done"), delay_s=delay_s)
    return lambda request: say() if request.body["messages"][-1]["role"] == "tool" else work


def _batch(root: Path, model: object, goals: int, *flags: str) -> tuple[float, float]:
    """The seconds that it took, and the coordinator's peak of memory in MB."""
    with World(root, [model]) as world:
        world.commit_all()
        plan = world.write("../plan.md", "".join(f"- Goal {number}\n" for number in range(goals)))
        start, peak = time.perf_counter(), 0
        batch = world.spawn(*DOGGED, "batch", plan, "--check", "t=true", *flags, stdout=subprocess.DEVNULL)
        while not ends_within(batch, 0.2):
            with contextlib.suppress(psutil.Error):
                peak = max(peak, psutil.Process(batch.pid).memory_info().rss)
        assert batch.returncode == 0, batch.stderr.read()
        return time.perf_counter() - start, peak / 2**20


def _pi_starts(root: Path, number: int) -> float:
    """Of so many bare Pis at once."""
    with World(root, [say()], install=False) as world:
        world.pi("-p", "hello")
        return timed(lambda: [pi.wait() for pi in [world.spawn("pi", "-p", "hello") for _ in range(number)]])


def jobs(root: Path) -> Iterator[Figure]:
    _batch(root / "warm", say(), 1)
    whole = {n: _batch(root / f"{n}", writing_a_file(WAIT_S), n, "--jobs", "8")[0] for n in (1, 8)}
    net = {n: whole[n] - _pi_starts(root / f"pi{n}", n) for n in whole}
    times = f"{net[8]:.1f} s against {net[1]:.1f} s; with Pi's starts, {whole[8]:.1f} s against {whole[1]:.1f} s"
    yield Figure(
        "8 goals at --jobs 8, against one", f"{net[8] / net[1]:.2f}× (bar 1.5×): {times}", net[8] <= 1.5 * net[1]
    )


def scale(root: Path) -> Iterator[Figure]:
    (few, _), (many, peak) = (_batch(root / f"{n}", writing_a_file(0), n, "--jobs", "2") for n in (20, 200))
    ratio = (many / 200) / (few / 20)
    times = f"{many / 200:.2f} s against {few / 20:.2f} s"
    yield Figure("A goal among 200, against one among 20", f"{ratio:.2f}× (bar 1.1×): {times}", ratio <= 1.1)
    yield Figure("The coordinator's memory, at 200 goals", f"{peak:.0f} MB (bar 150)", peak < 150)


def disk(root: Path) -> Iterator[Figure]:
    """Measured when a goal has done its work, so its own folder counts."""
    sizes, dice = list[int](), random.Random(1)

    def model(request: Request) -> Step:
        if request.body["messages"][-1]["role"] == "tool":
            sizes.append(int(world.run("du", "-sk", world.home.root).stdout.split()[0]))
        return obedient(request)

    with World(root, [model]) as world:
        for number in range(500):
            world.write(f"src/{number % 20}/{number}.txt", dice.randbytes(5000).hex())
        world.commit_all()
        done = world.dogged("batch", world.write("../plan.md", file_goals(100)), "--check", "t=true", timeout=3600)
        assert done.returncode == 0, done.stderr
    tenth, last = sizes[9] / 1024, sizes[99] / 1024
    told = f"{last / tenth:.2f}× (bar 2×): {last:.1f} MB against {tenth:.1f} MB"
    yield Figure("dogged's folder at the 100th goal, against the 10th", told, last <= 2 * tenth)


def chaos(root: Path) -> Iterator[Figure]:
    dice, dealt, rounds = random.Random(int(os.environ.get("SEED", "100"))), Counter[str](), 0
    while dealt.total() < KILLS:
        rounds += 1
        with World(root / str(rounds), [obedient]) as world:
            world.commit_all()
            first = [world.write("../plan.md", chained_goals(GOALS_A_ROUND)), "--jobs", "3", "--into", "night"]
            code = None
            while code != 0:
                arguments = ["--resume"] if world.events("batch.submitted") else first
                batch = world.spawn(*DOGGED, "batch", *arguments, stdout=subprocess.DEVNULL)
                while dealt.total() < KILLS and not ends_within(batch, dice.uniform(0.3, 4)):
                    if _kill(fault := dice.choice(["pi", "pi", "runner", "runner", "coordinator"]), world, batch, dice):
                        dealt[fault] += 1
                code = batch.wait(600)
                assert code in (0, -9), (code, world.dogged("batch", "--resume").stdout)
            world.await_no_process()
            passes = Counter(
                record.session for record in world.records("goal.ended") if record.event.status == "passed"
            )
            assert list(passes.values()) == [1] * GOALS_A_ROUND, passes
            require_each_once(world, GOALS_A_ROUND)
    kinds = ", ".join(f"{fault} {times}" for fault, times in dealt.most_common())
    yield Figure(
        f"Kills in {rounds} batches of {GOALS_A_ROUND} goals", f"{dealt.total()}, no promise broken: {kinds}", True
    )


def chained_goals(number: int) -> str:
    """Every third comes after the one before it."""
    goals = file_goals(number, "sleep 0.3; echo done > {name}").split("\n\n")[:-1]
    return "".join(goal + (f"\nafter: Write f{n - 1}" if n % 3 == 2 else "") + "\n\n" for n, goal in enumerate(goals))


def require_each_once(world: World, goals: int, *git_options: object) -> None:
    names = sorted(f"f{number}" for number in range(goals))
    branches = world.git(*git_options, "branch", "--format=%(refname:short)").split()
    assert branches == [*(f"dogged/write-{name}" for name in names), "master", "night"], branches
    merged = sorted(world.git(*git_options, "log", "--format=%s", "master..night").splitlines())
    assert merged == [f"write {name}" for name in names], merged
    assert files_on(world, "night", *git_options) == names


def ends_within(process: subprocess.Popen[str], seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _kill(fault: str, world: World, batch: subprocess.Popen[str], dice: random.Random) -> bool:
    """False if there was nothing to hit."""
    with contextlib.suppress(psutil.Error, IndexError):
        runners = world.processes("pi_dogged.batch.task")
        victims = {
            "coordinator": lambda: [psutil.Process(batch.pid)],
            "runner": lambda: runners,
            "pi": lambda: [
                child for runner in runners for child in runner.children() if child.name() in ("pi", "node", "pi-rpc")
            ],
        }
        dice.choice(victims[fault]()).kill()
        return True
    return False
