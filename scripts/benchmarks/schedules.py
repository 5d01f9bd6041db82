"""The long run of the seeded simulations. They raise if a promise is broken."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from rig import batch_schedules, loop_schedules

SCHEDULES = 10_000


def schedules(_: Path) -> Iterator[Figure]:
    first = int(os.environ.get("SEED", "0"))
    for name, module, kind in (
        ("loops", loop_schedules, loop_schedules.LoopSchedule),
        ("batches", batch_schedules, batch_schedules.BatchSchedule),
    ):
        seen: Counter[str] = Counter()
        for seed in range(first, first + SCHEDULES):
            try:
                seen += kind(seed).play()
            except AssertionError as error:
                yield Figure(f"Schedules of {name}", f"seed {seed}: {error}", False)
                break
        else:
            faults = sum(seen[fault] for fault in module.FAULTS)
            yield Figure(f"{SCHEDULES:,} schedules of {name}", f"{faults:,} faults, no promise broken", True)
