"""What dogged costs a real Pi."""

import itertools
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure, ratio, timed
from pi_dogged.demo.model import Step, say
from rig.world import World

ITERATIONS = 40
TEN_LINES = f"""
import {{ execFile }} from "node:child_process";
export default function (pi) {{
  let reports = 0;
  pi.on("agent_end", async () => {{
    const failed = await new Promise((done) => execFile("bash", ["-lc", "false"], done));
    if (!failed || reports++ >= {ITERATIONS}) return;
    pi.sendMessage({{ customType: "check", content: "The check failed.", display: true }}, {{ deliverAs: "followUp" }});
  }});
}}
"""
ENDLESS = {"PI_GAUNTLET_MAX_ITERATIONS": str(ITERATIONS), "PI_GAUNTLET_STUCK_AFTER": "0"}
FAILING_GOAL = ("-p", "/gauntlet add t false", "/goal go")


def startup(root: Path) -> Iterator[Figure]:
    with World(root / "a", [say()]) as ours, World(root / "b", [say()], install=False) as bare:
        runs = (lambda world=world: timed(lambda: world.pi("-p", "hello")) for world in (ours, bare))
        yield ratio("`pi -p` wall time, against bare Pi", *runs, bar=1.20, rounds=40)


def turnaround(root: Path) -> Iterator[Figure]:
    with World(root / "a", [say()], env=ENDLESS) as ours, World(root / "b", [say()], install=False) as plain:
        extension = plain.write("../check.ts", TEN_LINES)
        yield ratio(
            "Last byte to next request, against a ten-line extension",
            lambda: _gap(ours, ITERATIONS, *FAILING_GOAL),
            lambda: _gap(plain, ITERATIONS, "-p", "-e", str(extension), "go"),
            bar=None,
            rounds=20,
        )


def tool_calls(root: Path) -> Iterator[Figure]:
    """`read` is Pi's cheapest tool, so our share is at its largest."""
    turns = 9
    steps = itertools.cycle([*[Step(tools=(("read", {"path": "file"}),) * 50)] * turns, say()])
    script = [lambda _: next(steps)]
    with World(root / "a", script) as ours, World(root / "b", script, install=False) as bare:
        for world in (ours, bare):
            world.write("file", "text")
        runs = (lambda world=world: _gap(world, turns, "-p", "go") for world in (ours, bare))
        yield ratio("A turn with 50 tool calls, against bare Pi", *runs, bar=None, rounds=150)


def footprint(root: Path) -> Iterator[Figure]:
    with World(root, [say()], env=ENDLESS) as world:
        world.commit_all()
        pi = world.rpc()
        pi.command("/gauntlet add t seq 100000; false")
        pi.ask("/goal go")
        feeder = world.await_process("pi_dogged.feeder")
        megabytes = feeder.memory_info().rss / 2**20
        yield Figure(f"Feeder's memory after {ITERATIONS} iterations", f"{megabytes:.0f} MB (bar 60)", megabytes < 60)

        time.sleep(1)
        before = sum(feeder.cpu_times()[:2]), feeder.num_ctx_switches().voluntary
        time.sleep(10)
        cpu, wakeups = sum(feeder.cpu_times()[:2]) - before[0], feeder.num_ctx_switches().voluntary - before[1]
        yield Figure("Feeder over 10 idle seconds", f"{cpu:.2f} s of CPU, {wakeups} wake-ups", cpu == 0)

        lines = world.session_files()[0].read_bytes().splitlines(keepends=True)
        replies = [number for number, line in enumerate(lines) if b'"role":"assistant"' in line]
        added = lines[replies[-2] + 1 : replies[-1]]
        beyond = sum(map(len, added)) - len(json.dumps(json.loads(added[-1])["content"], ensure_ascii=False).encode())
        yield Figure("Session file: an iteration, beyond its report", f"{beyond} bytes (bar 1024)", beyond <= 1024)


def _gap(world: World, count: int, *arguments: str) -> float:
    """The median time from the model's last byte to the next request, in one run of Pi."""
    start = len(world.requests)
    world.pi(*arguments)
    gaps = [after.received - before.answered for before, after in itertools.pairwise(world.requests[start:])]
    assert len(gaps) == count, len(gaps)
    return median(gaps)
