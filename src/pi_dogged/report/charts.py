"""The shapes of the timeline and of the spend chart. Their number is bounded by the width, not by the session."""

from collections.abc import Callable
from functools import partial
from math import floor, log10

from msgspec import Struct

from pi_dogged.domain.text.units import count, duration
from pi_dogged.projections import story
from pi_dogged.projections.spend import Spend, Spent
from pi_dogged.projections.timeline import Activity, MomentKind, Span, Timeline, joined
from pi_dogged.report.axis import Axis, when

# Percentages of the width.
_PIXEL, _THINNEST_BAR, _MARKER_ROOM = 0.1, 0.15, 5
_MOST_INCIDENTS = 6
_LANES: dict[Activity, str] = {"work": "Agent", "checks": "Checks", "outage": "Outages"}
# Where markers crowd, the earlier kind here is the one that stays.
MARKERS: dict[MomentKind, str] = {
    "passed": "passed",
    "ended": "ended without a pass",
    "crash": "crash",
    "goal": "goal set or resumed",
    "restart": "restart",
    "switch": "model switched",
    "paused": "paused",
    "branch": "moved in the tree",
}


class Lane(Struct, frozen=True):
    activity: Activity
    name: str
    seconds: float
    path: str  # In a box of 100 by 1.


class Marker(Struct, frozen=True):
    kind: MomentKind
    left: float
    title: str
    raised: bool  # Above another that stands in its place.


class Incident(Struct, frozen=True):
    kind: str
    time: float
    title: str
    detail: str = ""


class Curve(Struct, frozen=True):
    measure: str
    path: str  # In a box of 100 by 100.
    levels: list[tuple[float, str]]  # Each grid line's height, with its label.


def lanes(timeline: Timeline, axis: Axis) -> list[Lane]:
    found = []
    for activity, name in _LANES.items():
        bars = joined(((axis.at(start), axis.at(end)) for start, end in timeline.covered(activity)), within=_PIXEL)
        path = "".join(
            f"M{min(left, 100 - _THINNEST_BAR):.2f} 0v1h{max(right - left, _THINNEST_BAR):.2f}V0z"
            for left, right in bars
        )
        found.append(Lane(activity, name, timeline.seconds(activity), path))
    return found


def markers(timeline: Timeline, axis: Axis) -> list[Marker]:
    placed: list[Marker] = []
    for moment in sorted(timeline.moments, key=lambda moment: list(MARKERS).index(moment.kind)):
        left = axis.at(moment.record.time)
        near = [marker for marker in placed if abs(marker.left - left) < _MARKER_ROOM]
        if len(near) < 2:
            title = f"{when(moment.record.time)}: {story.line(moment.record)}"
            placed.append(Marker(moment.kind, left, title, bool(near) and not near[0].raised))
    return placed


def incidents(timeline: Timeline) -> tuple[list[Incident], int]:
    """The longest outages and the latest crashes, by time; and how many are left out."""
    outages = sorted(timeline.of("outage"), key=lambda outage: -outage.seconds)
    mishaps = [moment for moment in timeline.moments if moment.kind in ("crash", "restart", "switch")]
    shown = [
        *map(_outage, outages[:_MOST_INCIDENTS]),
        *(Incident(each.kind, each.record.time, story.line(each.record)) for each in mishaps[-_MOST_INCIDENTS:]),
    ]
    return sorted(shown, key=lambda incident: incident.time), len(outages) + len(mishaps) - len(shown)


def _outage(outage: Span) -> Incident:
    first = outage.errors[0]
    kinds = ", ".join(dict.fromkeys(error.kind.replace("_", " ") for error in outage.errors))
    title = f"{duration(outage.seconds)} lost to {count(len(outage.errors), 'error')} ({kinds})"
    return Incident("outage", outage.start, title + (f" from {first.model}" if first.model else ""), first.error)


def curve(spend: Spend, axis: Axis) -> Curve | None:
    """Of cost; or of tokens, where the model has no price."""
    if not spend.so_far:
        return None
    total = spend.so_far[-1][1]
    amount: Callable[[Spent], float] = (lambda spent: spent.cost) if total.cost > 0 else (lambda spent: spent.tokens)
    if amount(total) <= 0:
        return None
    top, lines = levels(amount(total), is_cost=total.cost > 0)
    heights = {round(axis.at(time), 1): 100 - 100 * amount(spent) / top for time, spent in spend.so_far}
    path = "M0 100" + "".join(f"H{left:g}V{height:.1f}" for left, height in heights.items()) + "H100"
    return Curve("Cost" if total.cost > 0 else "Tokens", path, lines)


def levels(highest: float, *, is_cost: bool) -> tuple[float, list[tuple[float, str]]]:
    """The value at the top of a chart, and each grid line's height with its label."""
    step = _round_step(highest / 4)
    label = partial(_short_dollars, decimals=max(2, -floor(log10(step)))) if is_cost else compact
    top = max(highest * 1.05, step)
    return top, [(100 * step * number / top, label(step * number)) for number in range(floor(top / step) + 1)]


def compact(number: float) -> str:
    """950, 12.3k, 4.56M."""
    rounded = float(f"{number:.3g}")
    size, suffix = next((unit for unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if rounded >= unit[0]), (1, ""))
    return f"{rounded / size:g}{suffix}"


def _short_dollars(amount: float, decimals: int) -> str:
    return f"${amount:,.{decimals}f}".removesuffix("." + "0" * decimals)


def _round_step(least: float) -> float:
    power = 10.0 ** floor(log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
