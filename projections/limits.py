"""What this user's Pis have learned of providers' limits."""

from collections.abc import Iterable

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.facts import KnownLimit
from pi_dogged.domain.structs import replace


def known_limits(records: Iterable[Record], now: float, own_stream: str) -> dict[str, KnownLimit]:
    """By model. The latest word on a model stands."""
    latest: dict[str, KnownLimit] = {}
    waiters: dict[str, dict[str, None]] = {}
    for record in records:
        match record.event:
            case d.LimitLearned(model=model) if record.event.until > now:
                latest[model] = KnownLimit(record.event.until, learned=record.time)
                waiters.setdefault(model, {})[record.stream] = None
            case d.LimitLearned(model=model) | d.LimitLifted(model=model):
                latest.pop(model, None)
                waiters.pop(model, None)
    return {
        model: replace(limit, waiters=[*waiters[model], own_stream].index(own_stream))
        for model, limit in latest.items()
    }
