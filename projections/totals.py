"""Totals across sessions."""

from collections.abc import Iterable

from msgspec import Struct

from pi_dogged.projections.summary import CheckTally, ErrorTally, Summary


class Totals(Struct):
    sessions: int
    tokens: int
    cost: float
    errors: list[ErrorTally]  # The most time lost first.
    slowest: list[CheckTally]  # By their mean time.
    flakiest: list[CheckTally]


def totals(summaries: Iterable[Summary], most_checks: int = 10) -> Totals:
    used = [summary for summary in summaries if summary.used]
    errors: dict[str, ErrorTally] = {}
    checks: dict[str, CheckTally] = {}
    for summary in used:
        for key, error in summary.errors.items():
            total = errors.setdefault(key, ErrorTally(error.provider, error.kind))
            total.errors += error.errors
            total.seconds_lost = round(total.seconds_lost + error.seconds_lost, 3)
        for key, check in summary.checks.items():
            merged = checks.setdefault(key, CheckTally(check.name, check.command))
            merged.runs += check.runs
            merged.failures += check.failures
            merged.flakes += check.flakes
            merged.total_ms += check.total_ms
            merged.longest_ms = max(merged.longest_ms, check.longest_ms)
    ran = [check for check in checks.values() if check.runs]
    return Totals(
        len(used),
        sum(summary.tokens for summary in used),
        round(sum(summary.cost for summary in used), 9),
        sorted(errors.values(), key=lambda error: (-error.seconds_lost, -error.errors)),
        sorted(ran, key=lambda check: -check.total_ms / check.runs)[:most_checks],
        sorted((check for check in ran if check.flakes), key=lambda check: -check.flakes / check.runs)[:most_checks],
    )
