"""The bars of the chart of spend by day and model."""

from datetime import date, timedelta
from functools import reduce

from msgspec import Struct

from pi_dogged.projections.spend import Spent
from pi_dogged.report.charts import levels

_FEWEST_DAYS, _MOST_DAYS = 7, 30
_COLOURS = 5  # The last is shared by all further models.
_LABELS = 4


class Series(Struct, frozen=True):
    model: str
    colour: int
    spent: Spent


class Bar(Struct, frozen=True):
    day: date
    labelled: bool
    pieces: list[tuple[Series, float]]  # Each with its height, in percent.


class SpendChart(Struct, frozen=True):
    measure: str
    bars: list[Bar]
    levels: list[tuple[float, str]]
    series: list[Series]  # The totals of the days shown, the dearest first.
    total: Spent


def spend_chart(days: dict[date, dict[str, Spent]]) -> SpendChart | None:
    """Up to the last day with any spend. Of cost; or of tokens, where no model has a price."""
    if not days:
        return None
    number = min(max((max(days) - min(days)).days + 1, _FEWEST_DAYS), _MOST_DAYS)
    shown = {(day := max(days) - timedelta(back)): days.get(day, {}) for back in reversed(range(number))}
    totals: dict[str, Spent] = {}
    for models in shown.values():
        totals |= {model: totals.get(model, Spent()).plus(spent) for model, spent in models.items()}
    order = sorted(totals, key=lambda model: (-totals[model].cost, -totals[model].tokens, model))
    series = [Series(model, min(place, _COLOURS - 1), totals[model]) for place, model in enumerate(order)]
    total = reduce(Spent.plus, totals.values())

    def amount(spent: Spent) -> float:
        return max(0, spent.cost if total.cost > 0 else spent.tokens)

    if not (highest := max(sum(map(amount, models.values())) for models in shown.values())):
        return None
    top, lines = levels(highest, is_cost=total.cost > 0)
    bars = []
    for place, (day, models) in enumerate(shown.items()):
        pieces = [Series(each.model, each.colour, models[each.model]) for each in series if each.model in models]
        labelled = (number - 1 - place) % -(-number // _LABELS) == 0
        bars.append(Bar(day, labelled, [(piece, 100 * amount(piece.spent) / top) for piece in pieces]))
    return SpendChart("Cost" if total.cost > 0 else "Tokens", bars, lines, series, total)
