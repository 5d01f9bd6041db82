"""What a page is made of. Each region is read and sent by itself, so that a slow one holds up no other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

from jinja2 import Environment

from pi_dogged.infra.journal.index import Index
from pi_dogged.report.templates import environment

Parts = dict[str, str]  # HTML, by the name of its place on the page. "title" is the page's.


class BadAddressError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


@dataclass(frozen=True)
class Reading:
    """A region as of one look at the journal."""

    parts: Parts
    ticking: Callable[[], Parts] | None = None  # Those that change with the clock alone.
    tick_s: float = 1

    def now(self) -> Parts:
        return self.parts | (self.ticking() if self.ticking else {})


Region = Callable[[Index], Reading]


@dataclass(frozen=True)
class Page:
    places: Sequence[str]
    regions: Sequence[Region]


def render(template: str, context: Mapping[str, object] | None = None, **more: object) -> str:
    return templates().get_template(template).render(context or {}, **more)


@cache
def templates() -> Environment:
    made = environment("pi_dogged.web")
    made.auto_reload = False
    made.filters["goal_url"] = lambda session: f"/goal/{quote(session, safe='')}"
    made.filters["batch_url"] = lambda batch: f"/batch/{quote(batch, safe='')}"
    made.filters["folder_name"] = lambda path: path.rstrip("/").rpartition("/")[2] or path
    made.globals["pairs"] = lambda first, second: list(zip(first, second, strict=True))
    return made
