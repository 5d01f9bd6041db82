"""The long chaos run. `tests/rig/chaos.py` has the faults, and raises if a promise is broken."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from rig.chaos import chaos_round
from rig.meddling import meddling_round

FAULTS, FAULTS_A_ROUND = 240, 12
MEDDLED_GOALS, ACTS_A_GOAL = 40, 6


def chaos(root: Path) -> Iterator[Figure]:
    dealt: Counter[str] = Counter()
    seed = first = int(os.environ.get("SEED", "100"))
    while dealt.total() < FAULTS:
        # Every fourth goal cannot be met, so that a false pass would show.
        dealt += chaos_round(root / str(seed), seed, FAULTS_A_ROUND, passable=seed % 4 > 0)
        seed += 1
    kinds = ", ".join(f"{fault} {times}" for fault, times in dealt.most_common())
    yield Figure(f"Chaos, seeds {first} to {seed - 1}", f"{dealt.total()} faults, no promise broken: {kinds}", True)


def meddling(root: Path) -> Iterator[Figure]:
    first = int(os.environ.get("SEED", "100"))
    rounds = (meddling_round(root / str(seed), seed, ACTS_A_GOAL) for seed in range(first, first + MEDDLED_GOALS))
    kinds = ", ".join(f"{kind} {times}" for kind, times in sum(rounds, Counter()).most_common())
    yield Figure(f"A user at work beside {MEDDLED_GOALS} goals", f"no byte lost, no false pass: {kinds}", True)
