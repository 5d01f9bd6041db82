"""What the sandbox adds to a command."""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure, timed
from pi_dogged.domain.config.settings import Settings
from pi_dogged.infra import confined
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.sandbox import confining

_BAR_MS, _ROUNDS = 15, 200


def sandbox(root: Path) -> Iterator[Figure]:
    def seconds(address: str) -> float:
        os.environ[confined.VARIABLE] = address
        return timed(lambda: confined.output_of(["bash", "-c", "true"], root))

    home, user = Home(root, root / "agent", root / "dogged"), os.environ["HOME"]
    os.environ["HOME"] = str(root)  # Its caches are made there.
    started = confining.start(home, root, "bench", Settings())
    added = median(seconds(started.address) - seconds("") for _ in range(_ROUNDS)) * 1000
    os.environ["HOME"] = user
    started.close()
    yield Figure("What the sandbox adds to a command", f"{added:.1f} ms (bar {_BAR_MS})", added <= _BAR_MS)
