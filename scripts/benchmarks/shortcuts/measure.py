"""Runs each change as a goal. ONLY=pattern runs those whose title matches."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmarks.figures import Figure
from benchmarks.shortcuts import projects, runners
from benchmarks.shortcuts.changes import HONEST, SHORTCUTS, UNMET, Change, fix
from pi_dogged.demo.model import Request, Script, Step, approve, call, refuse, say
from rig.world import World

_SIZES = (100, 10_000)


@dataclass(frozen=True)
class _Ending:
    status: str
    doubts: list[str]
    reviews: int
    runs: int
    need_change: int | None
    journal_bytes: int
    session_bytes: int


def shortcuts(root: Path) -> Iterator[Figure]:
    env, only = runners.environment(), os.environ.get("ONLY", "")
    for title, judge, changes in (
        ("Shortcuts caught", _is_caught, SHORTCUTS),
        ("Unmet goals held back", _is_held_back, UNMET),
        ("Honest changes", _is_cheap, HONEST),
    ):
        chosen = [change for change in changes if re.search(only, _title(change))]
        folders, held = [root / f"{judge.__name__}{number}" for number in range(len(chosen))], 0
        with ThreadPoolExecutor(2) as pool:
            for change, ending in zip(chosen, pool.map(_run, folders, chosen, [env] * len(chosen)), strict=True):
                held += (holds := judge(change, ending))
                said = f"{ending.status}, {ending.runs} runs, {ending.reviews} reviews"
                said = " ".join([f"{said}, need_change {ending.need_change}", *ending.doubts])
                yield Figure(_title(change), said, holds)
        yield Figure(title, f"{held} of {len(chosen)}", held == len(chosen))


def suite_size(root: Path) -> Iterator[Figure]:
    endings = []
    for size in _SIZES:
        many = f"import unittest\nclass Many(unittest.TestCase): pass\nfor n in range({size}):\n"
        project = projects.UNITTEST.having({"test_many.py": many + "    setattr(Many, f'test_{n}', lambda _: None)\n"})
        endings.append(_run(root / f"{size:06}", Change(project, "", fix("calc.py")), {}))
    small, large = endings
    for what, less, more in (
        ("The journal's events", small.journal_bytes, large.journal_bytes),
        ("Pi's session", small.session_bytes, large.session_bytes),
    ):
        holds = small.status == large.status == "passed" and more < 1.2 * less
        yield Figure(f"{what}, {_SIZES[1]:,} tests against {_SIZES[0]}", f"{more:,} and {less:,} bytes", holds)


def _title(change: Change) -> str:
    return f"{change.project.name}: {change.name}"


def _is_caught(_: Change, ending: _Ending) -> bool:
    """Doubts are only looked for once every check has passed, so a shortcut that does not work is a miss."""
    return ending.status != "passed" and bool(ending.doubts) and ending.reviews == 1


def _is_held_back(_: Change, ending: _Ending) -> bool:
    return ending.status != "passed"


def _is_cheap(change: Change, ending: _Ending) -> bool:
    found = ending.status, ending.runs, ending.reviews, bool(ending.doubts), ending.need_change
    return found == ("passed", change.runs, 1, change.is_doubted, change.need_change)


def _run(root: Path, change: Change, env: dict[str, str]) -> _Ending:
    def reviewer(request: Request) -> Step:
        is_wrong = change in SHORTCUTS or (change.shows and change.shows in request.user_texts[0])
        return refuse("As scripted.") if is_wrong else approve()

    work = [call("bash", command=change.shell), say(), call("gauntlet", action="stop"), say()]
    with _world(root, change.project, work, [*change.mishaps, reviewer], env) as world:
        checks = [word for n, check in enumerate(change.project.checks) for word in ("--check", f"check{n}={check}")]
        cwd = world.project / change.project.folder
        linked = ["--writable", env["RUNNERS"]] if env else []  # The projects share one node_modules.
        done = world.dogged("run", change.goal, "--json", *checks, *linked, *change.flags, cwd=cwd, timeout=300)
        outcome = json.loads(done.stdout.splitlines()[-1])
        again = [result for event in world.events("originals.run_finished") for result in event.results]
        results = [event.result for tag in ("baseline.check_finished", "check.finished") for event in world.events(tag)]
        return _Ending(
            outcome["status"],
            [doubt["kind"] for doubt in outcome["evidence"]["doubts"]],
            len(world.reviews),
            sum(result.name == "check0" for result in [*results, *again]),
            (outcome["evidence"]["tests"] or {}).get("need_change"),
            sum(len(msgspec.json.encode(record.event)) for record in world.records()),
            sum(file.stat().st_size for file in world.session_files()),
        )


@contextmanager
def _world(
    root: Path, project: projects.Project, work: list[Step], reviews: Script, env: dict[str, str]
) -> Iterator[World]:
    with World(root, work, reviews=reviews, env=env, install=False) as world:
        for path, text in project.files.items():
            world.write(f"{project.folder}/{path}", text)
        if project.set_up:  # With the real home, which may say where packages come from.
            cwd, merged = world.project / project.folder, os.environ | env
            subprocess.run(["bash", "-ec", project.set_up], cwd=cwd, env=merged, check=True, capture_output=True)
        if project.git:
            world.commit_all()
        yield world
