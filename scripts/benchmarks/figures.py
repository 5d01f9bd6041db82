"""A measured figure, and the way that two things are compared."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median, quantiles


@dataclass(frozen=True)
class Figure:
    what: str
    value: str
    holds: bool | None = None  # None if there is no bar.

    def __str__(self) -> str:
        verdict = {True: "ok  ", False: "MISS", None: "    "}[self.holds]
        return f"{verdict}  {self.what:<58}  {self.value}"


def ratio(
    what: str, measured: Callable[[], float], baseline: Callable[[], float], bar: float | None, rounds: int
) -> Figure:
    """Each gives seconds. The machine's speed drifts, so they take turns and each pair gives a ratio of its own."""
    pairs = [(measured(), baseline()) for _ in range(rounds + 1)][1:]  # The first warms up.
    ours, theirs = (median(times) for times in zip(*pairs, strict=True))
    ratios = [first / second for first, second in pairs]
    low, middle, high = quantiles(ratios, method="inclusive")
    spread, times = f"quartiles {low:.2f}–{high:.2f}", f"{ours * 1000:.4g} ms against {theirs * 1000:.4g} ms"
    if bar is None:
        return Figure(what, f"{middle:.2f}× ({spread}): {times}")
    return Figure(what, f"{middle:.2f}× (bar {bar:g}×; {spread}): {times}", middle <= bar)


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = action()
    if getattr(result, "returncode", 0):
        raise RuntimeError(f"what was timed failed: {result}")
    return time.perf_counter() - start
