"""Which goals of a batch the user means, which depend on them, and which need not be run again."""

from collections.abc import Callable, Collection, Iterable

from pi_dogged.domain.batch.orders import checks_of
from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.structs import replace

_SHORTEST_PREFIX = 5  # Of a session. Fewer characters may be a number.


def places_named(batch: Batch, name: str, *, is_latest: bool) -> list[int]:
    """Numbers and titles mean the latest batch alone."""
    goals, title = list(enumerate(batch.goals)), " ".join(name.casefold().split())
    if is_latest and name.isdecimal() and len(name) < _SHORTEST_PREFIX:
        return [place for place, _ in goals if place + 1 == int(name)]

    def is_named(goal: BatchGoal) -> bool:
        is_session = len(name) >= _SHORTEST_PREFIX and any(s.startswith(name) for s in (goal.session, *goal.sessions))
        return is_session or name == goal.branch or (is_latest and title == goal.planned.title.casefold())

    return [place for place, goal in goals if is_named(goal)]


def built_on(batch: Batch, places: Collection[int], holds_their_work: Callable[[BatchGoal], bool]) -> list[int]:
    """The other goals that were begun from the work of these, however indirectly."""
    found = list(places)
    for place in found:
        found += [
            other
            for other, goal in enumerate(batch.goals)
            if other not in found
            and goal.status != "dropped"
            and goal.session
            and (place in goal.planned.after or holds_their_work(goal))
        ]
    return sorted(found[len(places) :])


def earlier_passes(
    submitted: b.BatchSubmitted,
    batches: Iterable[Batch],
    tip_of: Callable[[BatchGoal], str | None],
    is_in_target: Callable[[str], bool],
) -> dict[int, b.EarlierPass]:
    """Of `batches`, the latest first. `tip_of` gives None if a goal's branch is gone, or is no longer its own."""
    passes: dict[object, list[tuple[BatchGoal, set[str]]]] = {}
    for batch in (each for each in batches if each.source == submitted.source):
        for goal in (each for each in batch.goals if each.work and each.branch):
            before = {batch.goals[place].session for place in goal.planned.after}
            passes.setdefault(_task(batch.submitted, goal.planned), []).append((goal, before))
    found: dict[int, b.EarlierPass] = {}
    goals = submitted.goals.goals
    while True:  # A goal may come after one that is further down the list.
        known = len(found)
        for place, planned in enumerate(goals):
            if place in found or not found.keys() >= set(planned.after):
                continue
            before = {found[each].session for each in planned.after}
            same = (goal for goal, theirs in passes.get(_task(submitted, planned), ()) if theirs == before)
            if usable := next(((goal, tip) for goal in same if (tip := tip_of(goal))), None):
                found[place] = _as_earlier(*usable, is_in_target)
        if len(found) == known:
            return found


def _task(submitted: b.BatchSubmitted, goal: b.PlannedGoal) -> object:
    seed = submitted.run.seed
    return goal.text, submitted.goals.shared_text, checks_of(submitted.run, goal), seed.protect


def _as_earlier(goal: BatchGoal, tip: str, is_in_target: Callable[[str], bool]) -> b.EarlierPass:
    assert goal.work
    work = replace(goal.work, commit=tip, branch=goal.branch, base=goal.start)
    is_merged = goal.merge and goal.merge.commit and tip == goal.work.commit and is_in_target(goal.merge.commit)
    return b.EarlierPass(goal.session, work, goal.merge if is_merged else None)
