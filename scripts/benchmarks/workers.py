"""How a batch scales across workers, what they ask of the database, and what faults do to it."""

import contextlib
import os
import random
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.batches import chained_goals, ends_within, require_each_once, writing_a_file
from benchmarks.figures import Figure
from rig.batches import obedient
from rig.fleet import Fleet
from rig.postgres import Postgres
from rig.world import DOGGED, World

WAIT_S, GOALS_A_WORKER = 20, 3
FAULTS, GOALS_A_ROUND, LEASE_S = 100, 12, 4
_KINDS = ("kill worker", "freeze worker", "kill submitter", "freeze submitter", "kill database", "freeze database")


def throughput(root: Path) -> Iterator[Figure]:
    with Postgres() as postgres:
        (one, _), (four, load) = (_run(root / str(n), postgres, n) for n in (1, 4))
    rates = f"{four:.1f} against {one:.1f} goals a minute"
    yield Figure("4 workers, against one", f"{four / one:.2f}× (bar 3.5×): {rates}", four >= 3.5 * one)
    yield Figure("The database's load, for each busy worker", load)


def _run(root: Path, postgres: Postgres, workers: int) -> tuple[float, str]:
    database, goals = postgres.database(), workers * GOALS_A_WORKER
    with World(root, [writing_a_file(WAIT_S)]) as world:
        fleet = Fleet(world, database.url, lease="20s")
        for _ in range(workers):
            fleet.start_worker()
        plan = "".join(f"- Goal {number}\n" for number in range(goals))
        assert world.run(*fleet.submit_command(plan, "--check", "t=true", "--detach")).returncode == 0
        with database.connect() as ours:

            def ask(query: str) -> int:
                return ours.execute(query).fetchone()[0]

            commits = "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = current_database()"
            others = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"
            start, before, cpu, connections = time.perf_counter(), ask(commits), postgres.cpu_seconds(), 0
            while not ask("SELECT count(*) FROM dogged_events WHERE topic = 'batch.ended'"):
                connections = max(connections, ask(others))
                time.sleep(0.5)
            seconds = time.perf_counter() - start
            share, rate = (
                (postgres.cpu_seconds() - cpu) / seconds / workers,
                (ask(commits) - before) / seconds / workers,
            )
        assert len(fleet.refs) == goals + 1
    load = f"{connections / workers:.1f} connections, {rate:.0f} transactions a second, {share:.1%} of a core"
    return goals / seconds * 60, load


def chaos(root: Path) -> Iterator[Figure]:
    dice, dealt, rounds = random.Random(int(os.environ.get("SEED", "100"))), Counter[str](), 0
    with Postgres() as postgres:
        while dealt.total() < FAULTS:
            rounds += 1
            with World(root / str(rounds), [obedient]) as world:
                _Round(Fleet(world, postgres.database().url, f"{LEASE_S}s"), postgres, dice).play(dealt)
    kinds = ", ".join(f"{fault} {times}" for fault, times in dealt.most_common())
    yield Figure(
        f"Faults in {rounds} team batches of {GOALS_A_ROUND} goals",
        f"{dealt.total()}, no promise broken: {kinds}",
        True,
    )


class _Round:
    def __init__(self, fleet: Fleet, postgres: Postgres, dice: random.Random) -> None:
        self.fleet, self.world, self.postgres, self.dice = fleet, fleet.world, postgres, dice
        self.workers = [fleet.start_worker() for _ in range(3)]
        assert (
            self.world.run(
                *fleet.submit_command(chained_goals(GOALS_A_ROUND), "--into", "night", "--detach")
            ).returncode
            == 0
        )
        self.submitter = self._follow()

    def play(self, dealt: Counter[str]) -> None:
        while not ends_within(self.submitter, self.dice.uniform(0.3, 3)) or self.submitter.returncode:
            assert self.submitter.returncode in (None, -9, 1), self.world.dogged("batch", "--resume").stdout
            if self.submitter.returncode:  # Killed, or started while the database was away.
                assert "Next: " not in self.submitter.stdout.read(), self.world.dogged("batch", "--resume").stdout
                self.submitter = self._follow()
            self.workers = [
                each if each.poll() is None else self.fleet.start_worker(wait=False) for each in self.workers
            ]
            if dealt.total() < FAULTS:
                self._deal(fault := self.dice.choice(_KINDS))
                dealt[fault] += 1
        for worker in self.workers:
            worker.terminate()
        self.world.await_no_process()
        require_each_once(self.world, GOALS_A_ROUND, "-C", self.fleet.remote)
        assert self.world.dogged("verify", "--team").returncode == 0

    def _follow(self) -> subprocess.Popen[str]:
        return self.world.spawn(*DOGGED, "batch", "--resume")

    def _deal(self, fault: str) -> None:
        worker, seconds = self.dice.choice(self.workers), self.dice.uniform(0.5, 2 * LEASE_S)
        match fault:
            case "kill worker" | "kill submitter":
                (worker if fault == "kill worker" else self.submitter).kill()
            case "freeze worker":
                _freeze(self.fleet.processes_of(worker), seconds)
            case "freeze submitter":
                _freeze([psutil.Process(self.submitter.pid)] if self.submitter.poll() is None else [], seconds / 4)
            case "kill database":
                self.postgres.kill()
                time.sleep(seconds / 4)
                self.postgres.start()
            case "freeze database":
                with self.postgres.frozen():
                    time.sleep(seconds)


def _freeze(processes: list[psutil.Process], seconds: float) -> None:
    for step in (psutil.Process.suspend, psutil.Process.resume):
        for process in processes:
            with contextlib.suppress(psutil.Error):
                step(process)
        time.sleep(seconds if step is psutil.Process.suspend else 0)
