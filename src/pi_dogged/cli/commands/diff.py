"""`dogged diff`."""

import os
import sys
from pathlib import Path

import click

from pi_dogged.cli.journal_access import find_session, open_index, session_argument
from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, emit, warn
from pi_dogged.domain.sanitize.plain import spelled
from pi_dogged.domain.sanitize.shown import masked_diff, shown_diff
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.git_words import is_merge_goal, name_of
from pi_dogged.domain.text.restores import goal_list
from pi_dogged.domain.text.units import shorten
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import printable
from pi_dogged.infra.files.diffs import Diffs, NoDiffError, diffs_of
from pi_dogged.infra.git import pager
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections.goals import goals, same_work, with_goal


@click.command("diff")
@session_argument
@click.option("--from", "old", type=click.IntRange(0), default=0, metavar="N", help="A checkpoint. 0 is the start.")
@click.option("--to", "new", type=click.IntRange(0), metavar="N", help="A checkpoint.  [default: the end]")
@click.option("--goal", type=click.IntRange(1), metavar="N", help="The session's Nth goal, not its last.")
@click.option("--stat", is_flag=True, help="Only count the changed lines of each file.")
@json_option
def command(session: str | None, old: int, new: int | None, goal: int | None, stat: bool, as_json: bool) -> None:
    """Show a goal's work, as a patch."""
    with open_index() as index:
        state = _with_goal(index.journal, index.state(find_session(index, session)), goal)
    project = Path(state.host.project or state.host.cwd)
    if session is None and not Path.cwd().is_relative_to(project):
        warn(f"This folder has no session. The latest, {state.session}, worked in {project}.")
    try:
        with diffs_of(Home.find(), state) as diffs:
            if left_out := diffs.left_out(old, new):
                warn(left_out)
            if as_json:
                _emit(diffs, old, new)
                return
            folder, is_terminal = diffs.project.top, sys.stdout.isatty()
            options = ["--stat"] if stat else [] if is_terminal else ["--binary"]
            patch = _for_terminal(diffs, old, new, options) if is_terminal else diffs.patch(old, new, *options)
    except NoDiffError as error:
        raise BadInput(str(error)) from None
    if not patch:
        warn("No file differs.")
    elif is_terminal:
        pager.page(folder, patch)
    else:
        sys.stdout.buffer.write(os.fsencode(patch))


def _for_terminal(diffs: Diffs, old: int, new: int | None, options: list[str]) -> str:
    """Git's colours cannot be told from a file's own escape codes, so a line that has any goes without colour."""
    colours = pager.colour_settings(diffs.project.top)
    bare, coloured = (printable(diffs.patch(old, new, *options, settings=each)).split("\n") for each in ((), colours))
    lines = (
        painted if spelled(text := line.removesuffix("\r")) == text else shown_diff(text)
        for line, painted in zip(bare, coloured, strict=False)
    )
    return masked_diff("\n".join(lines))


def _with_goal(journal: Journal, state: State, number: int | None) -> State:
    """With no number, the last that the user asked for: a merge's goal holds none of the work itself."""
    every = goals(journal.session_records(state.session))
    if number and number > len(every):
        choices = goal_list([shorten(name_of(goal.text), 40) for goal in every]) if every else ""
        raise BadInput(f"There is no goal {number}. {choices}".strip())
    if not number:
        if len(parts := same_work(every, state.branch.goal) if state.branch.goal else {}) < 2:
            return state
        number = max((each for each, goal in parts.items() if not is_merge_goal(goal.text)), default=max(parts))
        warn("This is one part of the work. The others:")
        for each in sorted(parts.keys() - {number}):
            warn(f"  --goal {each}  {shorten(name_of(parts[each].text), 70)}")
    return with_goal(state, every[number - 1])


def _emit(diffs: Diffs, old: int, new: int | None) -> None:
    for file in diffs.stats(old, new):
        before = file.renamed_from and printable(file.renamed_from)
        emit({"path": printable(file.path), "added": file.added, "removed": file.removed, "renamed_from": before})
