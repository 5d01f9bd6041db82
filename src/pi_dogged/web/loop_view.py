"""A live loop at one moment: what it is doing, and how near its limits it is."""

from collections.abc import Iterator

from msgspec import Struct

from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.evidence_line import totals_of
from pi_dogged.domain.text.status import check_progress
from pi_dogged.domain.text.units import dollars, duration
from pi_dogged.infra.pi.conversation import activity
from pi_dogged.report.charts import compact


class Gauge(Struct, frozen=True):
    name: str
    value: str
    limit: str = ""
    share: float | None = None  # In percent.


class LoopView(Struct, frozen=True):
    state: State
    activity: str
    seconds_left: float | None  # Of a wait.
    gauges: list[Gauge]
    checks: list[str]


def loop_view(state: State, now: float) -> LoopView:
    left = max(0, -int((now - state.wait.until) // 1)) if state.wait else None
    checks = [check_progress(state, check.name, now) for check in state.branch.checks]
    return LoopView(state, activity(state, now), left, list(_gauges(state, now)), checks)


def _gauges(state: State, now: float) -> Iterator[Gauge]:
    if not (goal := state.branch.goal):
        return
    results = state.branch.results or (state.baseline_run.results if state.baseline_run else {})
    if (tests := totals_of(results.values())) and (ran := tests.passed + tests.failed):
        yield Gauge("Tests passing", f"{tests.passed:,}", f"{ran:,}", 100 * tests.passed / ran)
    elif checks := len(state.branch.checks):
        passing = sum(result.passed for result in results.values())
        yield Gauge("Checks passing", str(passing), str(checks), 100 * passing / checks)
    settings, seconds = state.settings, int(goal.seconds + max(0, now - state.time))
    for name, used, limit, text in (
        ("Iteration", goal.iteration, settings.max_iterations, str),
        ("Cost", goal.cost, settings.max_cost_usd, dollars),
        ("Tokens", goal.tokens, settings.max_tokens, compact),
        ("Time", seconds, (settings.max_duration_ms or 0) / 1000, duration),
    ):
        yield Gauge(name, text(used), text(limit), min(100, 100 * used / limit)) if limit else Gauge(name, text(used))
