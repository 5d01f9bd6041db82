"""Sessions taken together: their totals, and what those that a filter lets through spent and lost."""

from collections.abc import Callable, Iterable
from datetime import date
from math import inf

from msgspec import Struct

from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.projections.spend import Spent
from pi_dogged.projections.summary import SLOT_S, CheckTally, ErrorTally, Summary, as_of

_MOST_CHECKS = 10
PERIODS = {"12h": 12 * 3600, "24h": 24 * 3600, "7d": 7 * 86_400, "30d": 30 * 86_400}


class Totals(Struct):
    sessions: int
    tokens: int
    cost: float
    errors: list[ErrorTally]  # The most time lost first.
    slowest: list[CheckTally]  # By their mean time.
    flakiest: list[CheckTally]


def totals(summaries: Iterable[Summary]) -> Totals:
    used = [summary for summary in summaries if summary.used]
    checks: dict[str, CheckTally] = {}
    for summary in used:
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
        _errors(used),
        sorted(ran, key=lambda check: -check.total_ms / check.runs)[:_MOST_CHECKS],
        sorted((check for check in ran if check.flakes), key=lambda check: -check.flakes / check.runs)[:_MOST_CHECKS],
    )


def _errors(summaries: Iterable[Summary]) -> list[ErrorTally]:
    """The most time lost first."""
    found: dict[str, ErrorTally] = {}
    for summary in summaries:
        for key, error in summary.errors.items():
            total = found.setdefault(key, ErrorTally(error.provider, error.kind))
            total.errors += error.errors
            total.seconds_lost = round(total.seconds_lost + error.seconds_lost, 3)
    return sorted(found.values(), key=lambda error: (-error.seconds_lost, -error.errors))


class Filters(Struct, frozen=True):
    """An empty one lets everything through."""

    project: str = ""
    status: str = ""
    since: str = ""  # One of `PERIODS`.

    def start(self, now: float) -> float:
        return now - PERIODS[self.since] if self.since else -inf

    def lets_through(self, project: str, status: str, updated: float, now: float) -> bool:
        in_project = not self.project or self.project in (project, plain(project))  # The page shows it plain.
        return in_project and self.status in ("", status) and updated >= self.start(now)


def spend_by_day(
    summaries: Iterable[Summary], start: float, day_of: Callable[[float], date]
) -> dict[date, dict[str, Spent]]:
    """And by model."""
    sums: dict[tuple[date, str], list[float]] = {}
    for summary in summaries:
        for model, slots in summary.spend.items():
            for slot, spent in slots.items():
                if (slot + 1) * SLOT_S > start:
                    total = sums.setdefault((day_of(slot * SLOT_S), model), [0, 0])
                    total[0] += spent.tokens
                    total[1] += spent.cost
    days: dict[date, dict[str, Spent]] = {}
    for (day, model), (tokens, cost) in sums.items():
        days.setdefault(day, {})[model] = Spent(int(tokens), round(cost, 9))
    return days


def losses_by_provider(summaries: Iterable[Summary], now: float) -> dict[str, list[ErrorTally]]:
    """Each with a tally for each kind of error. The most time lost comes first."""
    found: dict[str, list[ErrorTally]] = {}
    for error in _errors(as_of(each, now) if each.turns else each for each in summaries if each.errors):
        found.setdefault(error.provider, []).append(error)
    return dict(sorted(found.items(), key=lambda item: -sum(each.seconds_lost for each in item[1])))
