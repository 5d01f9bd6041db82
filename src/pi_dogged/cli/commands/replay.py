"""`dogged replay`."""

from itertools import takewhile

import click

from pi_dogged.cli.journal_access import find_session, open_index, session_argument
from pi_dogged.cli.options import json_option, team_option
from pi_dogged.cli.output import BadInput, emit, say, table
from pi_dogged.cli.state_view import print_abandoned, show_state
from pi_dogged.cli.what_if import ask_what_if
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Place
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import dollars, shorten
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.liveness import is_abandoned
from pi_dogged.projections.goals import earlier_goals, goals
from pi_dogged.projections.outcome import outcome
from pi_dogged.projections.summary import SessionRow
from pi_dogged.projections.tree import Stretch, stretches


@click.command("replay")
@session_argument
@click.option("--at", "entry", metavar="ENTRY", help="The state at this Pi entry, on any branch.")
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Ask what another setting would have done.")
@team_option
@json_option
def command(session: str | None, entry: str | None, changes: tuple[str, ...], team: bool, as_json: bool) -> None:
    """Rebuild a session's state from the journal alone."""
    with open_index(team) as index:
        row = find_session(index, session)
        name = row.summary.session
        state, place = index.state(row), None
        if entry is not None:
            entry, place = _find_entry(index, row, entry)
            state = index.journal.state_at(place)
            state = replace(state, session=name, agent=replace(state.agent, leaf=entry))
        records = index.journal.session_records(name)
        if place:  # Only what had happened by then.
            end = index.journal.stored_at(place)
            records = takewhile(lambda record: bool(end and record.position <= end.id), records)
        if changes:
            ask_what_if(records, changes, state, as_json=as_json)
            return
        has_others = row.summary.goals + bool(row.summary.parent) > bool(state.branch.goal)
        earlier = earlier_goals(goals(records), state.branch.goal) if has_others else {}
        if as_json:
            emit(outcome(state, earlier))
        else:
            show_state(state)
            _show_goals(earlier)
            _show_tree(stretches(index.journal.session_records(name), state.agent.leaf))
            if entry is None and not team and is_abandoned(index.journal, state):
                print_abandoned(name)


def _find_entry(index: Index, row: SessionRow, prefix: str) -> tuple[str, Place]:
    """Entries that forks share are journaled under whichever session had them first."""
    for relative in index.family(row.summary.session) if prefix else []:
        found = index.places(relative, prefix)
        if prefix in found or len(found) == 1:
            return min(found.items(), key=lambda item: item[0])
        if found:
            raise BadInput(f'"{prefix}" starts several entries: {", ".join(found)}')
    for record in index.journal.session_records(row.summary.session):
        if isinstance(record.event, f.BranchEntered) and record.event.leaf == prefix:
            return prefix, record.place
    advice = f" If it is from before dogged: dogged import {row.summary.file}" if row.summary.file else ""
    raise BadInput(f'The journal knows no entry "{prefix}" in session {row.summary.session}.{advice}')


def _show_goals(earlier: dict[int, Goal]) -> None:
    if earlier:
        say()
        rows = (
            [str(number), goal.status, str(goal.iteration), dollars(goal.cost), shorten(goal.text, 60)]
            for number, goal in earlier.items()
        )
        table(["Earlier goal>", "Status", "Iterations>", "Cost>", "Goal"], rows)


def _show_tree(tree: list[Stretch]) -> None:
    if not tree:
        return
    say()
    table(["Branches", "Entries>", "Status", "Iteration>", "Goal", ""], map(_cells, tree))


def _cells(stretch: Stretch) -> list[str]:
    indent = "  " * min(stretch.depth - 1, 20) + "└ " if stretch.depth else ""
    span = stretch.first if stretch.entries == 1 else f"{stretch.first} … {stretch.last}"
    note = "← here" if stretch.is_current else ""
    goal = shorten(stretch.goal or "", 40)
    return [indent + span, f"{stretch.entries:,}", stretch.status, str(stretch.iteration), goal, note]
