"""In a batch, a goal takes its baseline from one that ran the same checks on the same files.

The first goal to need one runs it, and holds a lock so that the others wait. They also learn from it which files the
checks write. A goal that passes leaves its results in the same way, for those that come after it.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.events.facts import OriginalsRecorded
from pi_dogged.domain.rules.baseline import needs_baseline
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.test_results import compare
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.ecosystems import stored
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.pins import short_hash
from pi_dogged.infra.locks import LockedError, locked
from pi_dogged.infra.originals.records import open_originals
from pi_dogged.infra.worktrees import worktrees

_FILE = "baseline.json"


class Shared(msgspec.Struct, frozen=True):
    results: dict[str, Result] = {}  # Empty if each goal has to run its own.
    by_products: tuple[str, ...] = ()


class SharedBaseline:
    def __init__(self, home: Home) -> None:
        self._home, self._held, self._turn = home, ExitStack(), threading.Lock()
        self._ran: dict[str, Result] | None = None  # While this goal runs it for all.
        self.taken = Shared()

    def result(self, state: State, name: str, run: Callable[[], Result], is_cancelled: Callable[[], bool]) -> Result:
        with suppress(OSError, DoggedError, msgspec.DecodeError), self._turn:
            if self._ran is None and (folder := self._folder(state, _start(state))):
                self.taken = self._wait_for(folder, is_cancelled)
                if found := self.taken.results.get(name):
                    # Its log is another session's, which the sandbox keeps from this model.
                    found = replace(found, cached=True, excused=False, duration_ms=0, log=None)
                    return _moved(found, folder, self._store(state))
        result = run()
        if (ran := self._ran) is not None:
            ran[name] = result
        return result

    def offer_baseline(self, state: State, recorded: OriginalsRecorded) -> None:
        if self._ran is not None:
            self._offer(state, _start(state), self._ran, None if recorded.written else recorded.id)

    def offer_pass(self, state: State, tree: str) -> None:
        goal, run = state.live_goal, state.gauntlet
        if goal and goal.evidence and run and run.after and not (goal.written_by_baseline or run.after.writes.paths):
            self._offer(state, tree, run.results, goal.evidence.originals)

    def release(self) -> None:
        self._ran = None
        self._held.close()

    def _wait_for(self, folder: Path, is_cancelled: Callable[[], bool]) -> Shared:
        while not (folder / _FILE).exists():
            if is_cancelled() or self._ran is not None:
                return Shared()
            with suppress(LockedError):
                self._held.enter_context(locked(folder / "lock", timeout_s=0.2))
                self._ran = {}
        self.release()
        return msgspec.json.decode((folder / _FILE).read_bytes(), type=Shared)

    def _offer(self, state: State, tree: str | None, ran: Mapping[str, Result], originals: str | None) -> None:
        """`originals` is None if the checks write files that git would see: each goal has to tell them from its own."""
        with suppress(OSError, DoggedError):
            if not (state.live_goal and (folder := self._folder(state, tree))):
                return
            shared = Shared()
            if originals and all(result.exit_code is not None for result in ran.values()):
                results = {name: _moved(each, self._store(state), folder) for name, each in ran.items()}
                with open_originals(Path(state.host.cwd), self._home, state.live_goal.id, originals) as found:
                    shared = Shared(results, found.record.by_products)
            disk.write(folder / _FILE, "644", msgspec.json.encode(shared))

    def _folder(self, state: State, tree: str | None) -> Path | None:
        if not (state.host.batch and tree and (worktree := worktrees.load(self._home, state.session))):
            return None
        checks = [(c.name, c.command, c.junit, c.timeout_ms) for c in state.branch.checks if needs_baseline(state, c)]
        same = state.host.batch, tree, worktree.folder, worktree.setup, checks
        return self._home.store(f"baseline-{short_hash(same, 32)}")

    def _store(self, state: State) -> Path:
        assert state.branch.goal
        return self._home.store(state.branch.goal.id)


def _start(state: State) -> str | None:
    goal = state.branch.goal
    return goal.starting_files.tree if goal and goal.starting_files else None


def _moved(result: Result, source: Path, target: Path) -> Result:
    """With its tests in another store, and compared with no baseline."""
    if not (result.tests and result.tests.stored):
        return result
    tests = stored.load(source, result.tests.stored)
    report = replace(compare.report(tests, None), stored=stored.save(target, tests), note=result.tests.note)
    return replace(result, tests=report)
