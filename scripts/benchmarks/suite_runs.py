"""How often the user's suite is run: the tests that are executed, over the number that it has."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.shortcuts import runners
from rig.batches import last_json, obedient
from rig.suites import RUNNERS, SIZE, Suite
from rig.world import World


def suite_runs(root: Path) -> Iterator[Figure]:
    modules = runners.node_modules()
    for runner in RUNNERS:
        for what, bar, run in (("one goal", 2.2, _one), ("four goals with --into", 9.5, _four)):
            with World(root / f"{runner.replace(':', '-')}-{bar}", [obedient]) as world:
                suite = Suite(world, runner, modules)
                has_passed, runs = run(world, suite), suite.executed() / SIZE
                value = f"{runs:.2f} (bar {bar})" + ("" if has_passed else ", but with no proven pass")
                yield Figure(f"Runs of the suite, {runner}, {what}", value, has_passed and runs <= bar)


def _one(world: World, suite: Suite) -> bool:
    outcome = last_json(world.dogged("run", f"Add a feature\ndo: {suite.feature(0)}", "--json", timeout=600))
    evidence = outcome["evidence"]
    return bool(outcome["status"] == "passed" and evidence["tests"]["need_change"] and not evidence["doubts"])


def _four(world: World, suite: Suite) -> bool:
    goals = world.write("../goals.md", "".join(f"## Feature {n}\ndo: {suite.feature(n)}\n\n" for n in range(4)))
    return not world.dogged("batch", goals, "--into", "night", "--jobs", "2", timeout=900).returncode
