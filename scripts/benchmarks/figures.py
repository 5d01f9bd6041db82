"""A measured figure, and the way that two things are compared."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    what: str
    value: str
    holds: bool | None = None  # None if there is no bar.

    def __str__(self) -> str:
        verdict = {True: "ok  ", False: "MISS", None: "    "}[self.holds]
        return f"{verdict}  {self.what:<58}  {self.value}"


def ratio(what: str, measured: Callable[[], float], baseline: Callable[[], float], bar: float, rounds: int) -> Figure:
    """Each gives seconds. They take turns, so that the machine's drift falls on both; the first round warms up."""
    pairs = [(measured(), baseline()) for _ in range(rounds + 1)][1:]
    ours, theirs = (median(times) for times in zip(*pairs, strict=True))
    value = f"{ours / theirs:.2f}× (bar {bar:g}×): {ours * 1000:.4g} ms against {theirs * 1000:.4g} ms"
    return Figure(what, value, ours / theirs <= bar)


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = action()
    if getattr(result, "returncode", 0):
        raise RuntimeError(f"what was timed failed: {result}")
    return time.perf_counter() - start
