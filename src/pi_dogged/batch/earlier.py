"""What earlier nights have left that bears on a new batch."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from pi_dogged.domain.batch.morning import earlier_passes
from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.events.batch import BatchSubmitted
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import count
from pi_dogged.infra.batches import finding
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.repositories import repository_of
from pi_dogged.infra.journal.store import Journal

_MOST_BATCHES = 50


def with_earlier_work(
    home: Home, journal: Journal, submitted: BatchSubmitted, warn: Callable[[str], None], *, again: bool
) -> BatchSubmitted:
    source, into = submitted.source, submitted.options.into
    batches = [] if again else [each for each in _batches(home, journal, submitted) if each.source == source]
    if not batches and not into:
        return submitted
    repository = repository_of(home, source)
    git, tips = repository.git, repository.branches()
    if batches or into in tips:
        repository.fetch()

    def tip_of(goal: BatchGoal) -> str | None:
        tip = tips.get(goal.branch or "")
        return tip if tip and commits.of_session(git, tip, goal.session) else None

    if into in tips and (ahead := int(git.run("rev-list", "--count", tips[into], f"^{source.commit}"))):
        warn(f"{into} already holds earlier work: {count(ahead, 'commit')}. Tonight's goals are merged on top of that.")
    found = earlier_passes(submitted, batches, tip_of, lambda commit: bool(into and repository.holds(into, commit)))
    if found:
        warn(f"Not run again, having passed from this commit: {count(len(found), 'goal')}. --again repeats them.")
    return replace(submitted, earlier=found)


def _batches(home: Home, journal: Journal, submitted: BatchSubmitted) -> Iterator[Batch]:
    alike = [each for each in finding.nearest_first(home, journal) if each.team == bool(submitted.source.remote)]
    for receipt in alike[:_MOST_BATCHES]:
        with suppress(DoggedError):  # Then its goals are run again.
            yield finding.log_of(home, journal, receipt).batch
