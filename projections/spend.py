"""A session's spend: as it grew, and by model."""

from collections.abc import Iterable

from msgspec import Struct

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record


class Spent(Struct, frozen=True, array_like=True, gc=False):
    tokens: int = 0
    cost: float = 0

    def plus(self, more: "f.Spending | Spent") -> "Spent":
        return Spent(self.tokens + more.tokens, round(self.cost + more.cost, 9))


class Spend(Struct, frozen=True):
    so_far: list[tuple[float, Spent]]  # The running total, by time.
    by_model: dict[str, Spent]  # The dearest first. What was spent outside turns is under "".


def spend(records: Iterable[Record]) -> Spend:
    events = [(record.time, record.event) for record in records if isinstance(record.event, f.Spending)]
    total, so_far, by_model = Spent(), [], dict[str, Spent]()
    for time, event in sorted(events, key=lambda each: each[0]):
        if event.tokens or event.cost:
            total = total.plus(event)
            so_far.append((time, total))
            model = model_of(event)
            by_model[model] = by_model.get(model, Spent()).plus(event)
    return Spend(so_far, dict(sorted(by_model.items(), key=lambda item: (-item[1].cost, -item[1].tokens))))


def model_of(event: f.Spending) -> str:
    return event.model if isinstance(event, f.TurnEnded | f.ReviewerReplied) else ""
