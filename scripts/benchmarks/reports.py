"""How often a failure report holds the line that names the cause."""

from collections.abc import Iterator
from pathlib import Path

from score import scores

from benchmarks.figures import Figure


def excerpts(_: Path) -> Iterator[Figure]:
    score = scores()["all"]
    value = f"{score.excerpt_hits} of {score.cases} (bar 95%); a plain 2 KB tail has {score.tail_hits}"
    yield Figure("Cause in the excerpt", value, score.excerpt_hits >= 0.95 * score.cases)
