"""Tasks finished and requests spent on scripted outages, in real time and with every default left alone."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.figures import Figure
from pi_dogged.demo.model import Request, Step, call, fail, say
from rig.world import World

# Each is the error, given the seconds that are left, and how long it lasts.
OUTAGES = {
    "503 for 5 s": (lambda _: fail(503, "Service unavailable"), 5),
    "529 for 40 s": (lambda _: fail(529, "Overloaded"), 40),
    "429 with Retry-After, 30 s": (lambda left: fail(429, "Too many requests", {"retry-after": f"{left + 1:.0f}"}), 30),
    "usage limit with its reset, 45 s": (lambda left: fail(429, f"Usage limit reached. Resets in {left:.1f}s."), 45),
    "401 for 10 s": (lambda _: fail(401, "Invalid API key"), 10),
}
AT_ONCE = """
export default function (pi) {
  pi.on("agent_before_settle", (event) => {
    if (event.outcome !== "error") return;
    return { entries: [{ type: "custom_message", customType: "dot", content: ".", display: false }], continue: true };
  });
}
"""
CONTENDERS = ("dogged", "bare Pi", "a watchdog that retries at once")


def compare(root: Path) -> Iterator[Figure]:
    for contender in CONTENDERS:
        with ThreadPoolExecutor(len(OUTAGES)) as pool:
            results = list(pool.map(lambda name, c=contender: _task(root / c / name, c, name), OUTAGES))
        finished, requests = sum(done for done, _ in results), [count for _, count in results]
        value = f"{finished} of {len(results)} finished, {sum(requests):,} requests {requests}"
        yield Figure(f"Outages, {contender}", value, finished == len(results) if contender == "dogged" else None)


def _task(root: Path, contender: str, outage: str) -> tuple[bool, int]:
    error, seconds = OUTAGES[outage]

    def model(request: Request) -> Step:
        left = world.requests[1].received + seconds - time.monotonic()
        return error(left) if left > 0 else say("finished")

    with World(root, [call("bash", command="true"), model], install=contender == "dogged") as world:
        del world.env["PI_WATCHDOG_BASE_DELAY_MS"]
        (world.home.agent / "settings.json").write_text('{"defaultProvider": "scripted", "defaultModel": "main"}')
        extension = ["-e", world.write("../at-once.ts", AT_ONCE)] if contender == CONTENDERS[2] else []
        return world.pi("-p", *extension, "go", timeout=300).stdout == "finished\n", len(world.requests)
