"""The long chaos run. `tests/rig/chaos.py` has the faults, and raises if a promise is broken."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from rig.chaos import chaos_round, originals_round

FAULTS, FAULTS_A_ROUND = 240, 12
KILLS_IN_SWAPS = 40


def chaos(root: Path) -> Iterator[Figure]:
    dealt: Counter[str] = Counter()
    seed = first = int(os.environ.get("SEED", "100"))
    while dealt.total() < FAULTS:
        # Every fourth goal cannot be met, so that a false pass would show.
        dealt += chaos_round(root / str(seed), seed, FAULTS_A_ROUND, passable=seed % 4 > 0)
        seed += 1
    kinds = ", ".join(f"{fault} {times}" for fault, times in dealt.most_common())
    yield Figure(f"Chaos, seeds {first} to {seed - 1}", f"{dealt.total()} faults, no promise broken: {kinds}", True)


def swaps(root: Path) -> Iterator[Figure]:
    seed = int(os.environ.get("SEED", "100"))
    dealt = originals_round(root / "originals", seed, KILLS_IN_SWAPS)
    kinds = ", ".join(f"{fault} {times}" for fault, times in dealt.most_common())
    yield Figure("Kills during the run with the originals", f"{dealt.total()}, no file lost: {kinds}", True)
