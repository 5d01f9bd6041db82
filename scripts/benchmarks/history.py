"""A repository's last commits, each as a goal from its parent. The scripted model applies the commit."""

import argparse
import json
import os
import shlex
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.figures import Figure
from pi_dogged.demo.model import Request, Step, call, say
from pi_dogged.domain.originals import roles
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.discovery import find_checks
from pi_dogged.infra.ecosystems import stored
from rig.batches import last_json
from rig.world import World

_TIMEOUT_S = 3600


@dataclass
class _Replay:
    status: str
    is_owed: bool = False  # The commit's own checks pass, so its goal has to.
    need_change: bool = False
    doubts: list[str] = field(default_factory=list)
    runs: float = 0
    request_bytes: int = 0


def benchmark(words: Sequence[str]) -> Callable[[Path], Iterator[Figure]]:
    parser = argparse.ArgumentParser("scripts/bench history", description=__doc__)
    parser.add_argument("repository", type=Path, help="the path of a clone, which is only read")
    parser.add_argument("--commits", type=int, default=30, help="how many that touch both source and tests")
    parser.add_argument("--from", dest="newest", default="HEAD", help="the newest commit to consider")
    parser.add_argument("--model", metavar="PROVIDER/NAME", help="a real reviewer, with the keys of your Pi")
    parser.add_argument("--tests", metavar="COMMAND", help="the only check, where those of `init` take too long")
    options = parser.parse_args(words)
    repository = Path(os.environ.get("CALLED_FROM", "."), options.repository).resolve()
    listed = subprocess.run(
        ["git", "-C", repository, "rev-list", "--min-parents=1", "--max-parents=1", options.newest, "--"],
        capture_output=True,
        text=True,
        check=False,
    )
    if listed.returncode:
        parser.error(listed.stderr.strip())
    return partial(_history, repository, listed.stdout.split(), options)


def _history(repository: Path, commits: list[str], options: argparse.Namespace, root: Path) -> Iterator[Figure]:
    model = options.model
    # One home and one folder for all, so that package caches and dependencies last from one commit to the next.
    own = ("HOME", "PYTHONPATH", "VIRTUAL_ENV", "PI_CODING_AGENT_DIR")
    env = {name: value for name, value in os.environ.items() if name not in own and not name.startswith("XDG_")}
    with World(root, [], env=env) as world:
        world.git("clone", "-q", "--no-checkout", str(repository), ".")
        project, replays = _Project(world, model, options.tests), []
        for commit in islice(filter(project.touches_source_and_tests, commits), options.commits):
            replays.append(each := project.replay(commit))
            title = world.git("log", "-1", "--format=%h %s", commit).strip()[:58]
            facts = [each.status, *["needs its change"] * each.need_change, f"{each.runs:.2f} runs"]
            facts += [f"{each.request_bytes:,} bytes to review", *each.doubts]
            yield Figure(title, "; ".join(facts), each.status == "passed" if each.is_owed and not model else None)
    yield from _totals(replays, is_scripted=not model)


def _totals(replays: list[_Replay], *, is_scripted: bool) -> Iterator[Figure]:
    owed, passed = sum(each.is_owed for each in replays), [each for each in replays if each.status == "passed"]
    yield Figure("Commits whose own checks pass", f"{owed} of {len(replays)}", owed > 0)
    yield Figure("Of those, passed as a goal", f"{len(passed)} of {owed}", len(passed) == owed if is_scripted else None)
    yield Figure("Of those, shown to need their change", str(sum(each.need_change for each in passed)))
    for kind, number in Counter(doubt.partition(":")[0] for each in replays for doubt in each.doubts).most_common():
        yield Figure(f"Doubt {kind}", str(number))
    if runs := [each.runs for each in passed if each.runs]:
        yield Figure("Runs of the suite", f"median {median(runs):.2f}, at most {max(runs):.2f}")
    if sizes := [each.request_bytes for each in replays if each.request_bytes]:
        yield Figure("The reviewer's request", f"median {median(sizes):,.0f} bytes, at most {max(sizes):,}")


class _Project:
    def __init__(self, world: World, model: str | None, tests: str | None) -> None:
        self._world, self._flags = world, ["--set", f"reviewModel={model}"] if model else []
        self._installed, self._found, self._checks = "", object(), {"tests": tests} if tests else {}
        self._has_own_check = bool(tests)
        if model:
            _lend_models(Home.find().agent, world.home.agent)

    def touches_source_and_tests(self, commit: str) -> bool:
        code = [path for path in self._changed(commit) if roles.language_of(path) and not roles.configures(path)]
        return any(map(roles.is_test, code)) and not all(map(roles.is_test, code))

    def replay(self, commit: str) -> _Replay:
        world = self._world
        if problem := self._check_out(f"{commit}^") or self._find_checks():
            return _Replay(problem)
        patch = world.root / "commit.diff"
        world.git("diff", "--binary", f"--output={patch}", f"{commit}^", commit)
        apply, setup = f"git apply {shlex.quote(str(patch))}", find_checks(world.project).setup
        if setup and self._dependencies(commit) != self._installed:
            apply, self._installed = f"{apply} && {setup}", ""
        world.model.script[:] = [partial(_apply_once, apply)]
        records, reviews = len(world.records()), len(world.reviews)
        checks = [word for name, command in self._checks.items() for word in ("--check", f"{name}={command}")]
        goal = f"Make this change: {world.git('log', '-1', '--format=%B', commit)}"
        with ThreadPoolExecutor(1) as pool:
            run = pool.submit(world.dogged, "run", goal, "--json", *checks, *self._flags, timeout=_TIMEOUT_S)
            executed, done = _tests_executed(world.home, run), run.result()
        if not done.stdout:
            return _Replay(f"refused: {done.stderr.strip()[-200:]}", self._own_checks_pass(commit))
        outcome, events = last_json(done), [record.event for record in world.records()[records:]]
        evidence, has_passed = outcome["evidence"] or {}, outcome["status"] == "passed"
        is_owed = has_passed or self._own_checks_pass(commit)
        return _Replay(
            outcome["status"] if has_passed else _why_not(outcome) if is_owed else "its own checks fail",
            is_owed,
            bool((evidence.get("tests") or {}).get("need_change")),
            [f"{doubt['kind']}: {doubt['detail'][:160]}" for doubt in evidence.get("doubts", ())],
            executed / max(_suite_size(events), 1),
            sum(len(json.dumps(request.body)) for request in world.reviews[reviews:][:1]),
        )

    def _changed(self, commit: str) -> list[str]:
        return self._world.git("diff", "--name-only", "-z", f"{commit}^", commit).split("\0")

    def _dependencies(self, revision: str) -> str:
        files = self._world.git("ls-tree", revision).splitlines()
        return "\n".join(line for line in files if "lock" in line or roles.is_manifest(line.partition("\t")[2]))

    def _check_out(self, revision: str) -> str | None:
        self._world.git("checkout", "-qf", "--detach", revision)
        self._world.git("clean", "-qfd")
        setup, wanted = find_checks(self._world.project).setup, self._dependencies(revision)
        if setup and wanted != self._installed:
            self._installed = ""
            if (done := self._world.run("bash", "-c", setup, timeout=_TIMEOUT_S)).returncode:
                return f"{setup} fails: {done.stderr.strip()[-200:]}"
        self._installed = wanted
        return None

    def _find_checks(self) -> str | None:
        """`init` tries each, so it is run only when it has others to try."""
        if not self._has_own_check and (found := find_checks(self._world.project)) != self._found:
            seed = self._world.project / ".pi/gauntlet.json"
            if is_ours := not seed.exists():
                self._world.dogged("init", timeout=_TIMEOUT_S)
            self._found, self._checks = found, json.loads(seed.read_text())["checks"] if seed.exists() else {}
            if is_ours:
                seed.unlink(missing_ok=True)
        return None if self._checks else "init finds no checks"

    def _own_checks_pass(self, commit: str) -> bool:
        runs = (self._world.run("bash", "-c", command, timeout=_TIMEOUT_S) for command in self._checks.values())
        return not self._check_out(commit) and not any(done.returncode for done in runs)


def _apply_once(command: str, request: Request) -> Step:
    """It has no other idea, so it gives up at the first report."""
    if request.body["messages"][-1]["role"] == "tool":
        return say()
    return call("gauntlet", action="stop") if request.texts("tool") else call("bash", command=command)


def _why_not(outcome: dict[str, object]) -> str:
    return f"{outcome['status']}: {outcome.get('failing') or outcome.get('reason')}"


def _tests_executed(home: Home, run: Future[Any]) -> int:
    """Runs that only prove our copy are not journaled, but each run saves its results, over any equal ones."""
    began, saved = time.time_ns(), dict[tuple[Path, int], int]()
    is_over = False
    while not is_over:
        is_over = bool(wait([run], timeout=0.2).done)
        for path in home.checkpoints.glob("*/test-results/" + "?" * 32):
            if (when := path.stat().st_mtime_ns) > began and (path, when) not in saved:
                results = stored.load(path.parents[1], path.name)
                saved[path, when] = results.count("passed") + results.count("failed")
    return sum(saved.values())


def _suite_size(events: Sequence[object]) -> int:
    """The tests that ran for the last verdict."""
    results = {result.name: result for event in events if (result := getattr(event, "result", None))}
    return sum(each.tests.passed + each.tests.failed.count for each in results.values() if each.tests)


def _lend_models(theirs: Path, ours: Path) -> None:
    """The user's own providers and keys, beside the scripted worker."""
    if (theirs / "auth.json").exists():
        (ours / "auth.json").symlink_to(theirs / "auth.json")
    if (theirs / "models.json").exists():
        models = [json.loads((folder / "models.json").read_text()).get("providers", {}) for folder in (theirs, ours)]
        (ours / "models.json").write_text(json.dumps({"providers": models[0] | models[1]}))
