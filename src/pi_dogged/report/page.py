"""A session as one HTML page, which needs no network and runs no script."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pi_dogged import __version__
from pi_dogged.domain.events import Record
from pi_dogged.domain.output.plain import plain
from pi_dogged.domain.state import State
from pi_dogged.domain.texts import checks, status, units
from pi_dogged.projections.grid import grids
from pi_dogged.projections.spend import spend
from pi_dogged.projections.summary import Summary
from pi_dogged.projections.timeline import timeline
from pi_dogged.projections.tree import stretches
from pi_dogged.report import boards, charts, clock
from pi_dogged.report.axis import Axis
from pi_dogged.report.chapters import chapters
from pi_dogged.report.findings import findings

_FILTERS = (
    *(units.count, units.dollars, units.duration, units.shorten, checks.verdict, checks.changed_files),
    *(charts.compact, clock.clock, clock.day, clock.when),
)


def render(records: Sequence[Record], summary: Summary, state: State) -> str:
    """`records` are the whole session's, and `state` is its latest."""
    activity, spent, results = timeline(records), spend(records), grids(records)
    axis = Axis(activity, summary.started, summary.updated)
    all_boards = boards.boards(results)
    return (
        _environment()
        .get_template("page.html")
        .render(
            state=state,
            goal=state.branch.goal,
            summary=summary,
            findings=findings(state, summary, results),
            timeline=activity,
            folds=axis.folds,
            ticks={"wide": axis.ticks(most=10), "narrow": axis.ticks(most=3)},
            lanes=charts.lanes(activity, axis),
            markers=charts.markers(activity, axis),
            incidents=charts.incidents(activity),
            boards=all_boards,
            excerpt_room=boards.excerpt_room(all_boards),
            spend=spent,
            curve=charts.curve(spent, axis),
            tree=stretches(records, state.run.leaf),
            story=chapters(records),
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pi_dogged.report", ""),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {each.__name__: each for each in _FILTERS}
    environment.filters["percent"] = lambda share: f"{round(share, 2):g}%"
    environment.globals.update(
        version=__version__, period=clock.period, wait_line=status.wait_line, LOOKS=boards.LOOKS, MARKERS=charts.MARKERS
    )
    return environment


def _as_text(value: object) -> object:
    """Escaping stops markup. This stops escape codes, and the characters that reorder text."""
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value
