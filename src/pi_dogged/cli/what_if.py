"""`dogged replay --set`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from pi_dogged.cli.options import assignment
from pi_dogged.cli.output import BadInput, emit, local_time, say
from pi_dogged.cli.state_view import show_state
from pi_dogged.domain.config.settings import Given, Settings, overlay
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Record
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import count, dollars, duration
from pi_dogged.projections import story
from pi_dogged.projections.outcome import iso, outcome
from pi_dogged.projections.what_if import Divergence, Saving, first_divergence, has_goal, has_imports

_GOAL_LIMITS = {"maxIterations", "maxTokens", "maxCostUsd", "maxDurationMs"}


def ask_what_if(records: Iterable[Record], changes: Sequence[str], recorded: State, *, as_json: bool) -> None:
    given = [assignment(change) for change in changes]
    if problems := overlay(Settings(), given)[1]:
        raise BadInput("\n".join(problems))
    history = list(records)
    found = first_divergence(history, cache(lambda settings: overlay(settings, given)[0]))
    state = replace(found.state, session=recorded.session) if found else recorded
    imported = has_imports(history)
    differs = True if found else None if imported else False
    caveats = list(_caveats(history, given, found, imported))
    if as_json:
        emit(
            outcome(state) | {"what_if": {"differs": differs, "caveats": caveats} | (_as_json(found) if found else {})}
        )
        return
    if found:
        _print(found, ", ".join(changes))
    elif differs is None:
        say(f"It cannot be told what {', '.join(changes)} would have changed.")
    else:
        say(f"With {', '.join(changes)}, every recorded decision would have been the same.")
    for caveat in caveats:
        say(f"  {caveat}")
    say()
    show_state(state)


def _caveats(history: list[Record], given: list[Given], found: Divergence | None, imported: bool) -> Iterator[str]:
    if imported:
        yield "This history was imported, and what most decisions rest on was never recorded."
    if any(item.key in _GOAL_LIMITS for item in given) and not has_goal(history):
        yield "Budgets apply only to goals, and this session had none."
    if found and found.unrecorded_fallback:
        yield f"Whether Pi could use {found.unrecorded_fallback} was not recorded. This assumes that it could."


def _print(found: Divergence, changes: str) -> None:
    when = local_time(found.at.time, "%Y-%m-%d %H:%M:%S")
    say(f"With {changes}, the first difference comes at {when} (event {found.at.position}).")
    say(f"  What happened:  {_lines(found, found.actual) or 'the work went on'}")
    ran_on = isinstance(found.at.event, f.CheckFinished) and found.at.event in found.actual
    nothing = "the check would have been left to run" if ran_on else "the work would have gone on"
    say(f"  Instead:        {_lines(found, found.instead) or nothing}")
    if found.saved:
        say(f"  Saved:          {_saving(found.saved)}")
        if found.real_ending:
            went_on = "pass" if found.real_ending == "passed" else f"end as {found.real_ending}"
            say(f"  But:            the real run went on to {went_on}", "yellow")
    else:
        say("  What would have followed was never recorded.")


def _lines(found: Divergence, events: Sequence[Event]) -> str:
    records = [replace(found.at, event=event) for event in events]
    told = [text for record in records if (text := story.headline(record))]
    return "; ".join(told or (f"{story.tag(record)} {story.line(record)}".strip() for record in records))


def _saving(saved: Saving) -> str:
    parts = [f"{saved.tokens:,} tokens", dollars(saved.cost), duration(saved.seconds)]
    return " · ".join([*parts, count(saved.requests, "request"), count(saved.iterations, "iteration")])


def _as_json(found: Divergence) -> dict[str, object]:
    saved = found.saved
    return {
        "position": found.at.position,
        "time": iso(found.at.time),
        "actual": [story.as_json(replace(found.at, event=event)) for event in found.actual],
        "instead": [story.as_json(replace(found.at, event=event)) for event in found.instead],
        "real_ending": found.real_ending,
        "saved": saved
        and {
            "tokens": saved.tokens,
            "cost_usd": saved.cost,
            "duration_s": saved.seconds,
            "requests": saved.requests,
            "iterations": saved.iterations,
        },
    }
