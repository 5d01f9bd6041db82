"""Judging in a worktree that lasts only as long as that takes. Nothing is left of it but the checks' logs."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan, seed_for
from pi_dogged.domain.text.checks import result_text
from pi_dogged.domain.text.units import paragraphs
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import load_seed
from pi_dogged.infra.discovery import find_checks
from pi_dogged.infra.errors import DoggedError, RefusedError
from pi_dogged.infra.files import disk
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.commits import Merged
from pi_dogged.infra.git.repositories import LocalRepository
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.worktrees import worktrees
from pi_dogged.judging.hearing import Hearing
from pi_dogged.judging.work import Work, copy_uncommitted
from pi_dogged.projections.goals import with_goal
from pi_dogged.runner.confinement import confinement
from pi_dogged.runner.outcome import RunOutcome, outcome_of
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.supervisor import Cancelled, Observer, Supervised
from pi_dogged.runner.workplace import SetupFailedError, StoppedError, Workplace

_NO_CHECKS = 'The base has no checks. Give one, such as --check tests="npm test", or commit .pi/gauntlet.json there.'
_ROWS_OF_A_LOOP = ("Iterations", "Interruptions", "Time", "Next")


@dataclass(frozen=True)
class Judgement(RunOutcome):
    setup_output: str = ""  # If the work broke the setup.

    @property
    def status(self) -> str:
        return "rejected" if self.state.status == "exhausted" else self.state.status

    def rows(self) -> list[tuple[str, str]]:
        """With all that a worker would have been told, for whoever is to mend the work."""
        state, run = self.state, self.state.gauntlet
        failed = (result for result in state.branch.results.values() if not result.passed)
        outputs = (f"$ {each.shown_command}\n{each.excerpt}\n{result_text(state, each)}" for each in failed)
        rejection = run and run.assessment and run.assessment.rejection
        reason = rejection.reason if rejection and rejection.reason not in self.headline else ""
        why = paragraphs(self.setup_output, *outputs, reason) if self.status == "rejected" else ""
        return [row for row in (*super().rows(), ("Why", why)) if row[1] and row[0] not in _ROWS_OF_A_LOOP]

    def as_json(self) -> dict[str, object]:
        return super().as_json() | {"status": self.status, "next": None}


def judge(
    home: Home, work: Work, plan: Plan, with_found_checks: Callable[[Plan], Plan], observer: Observer, stop: Stop
) -> RunOutcome:
    """`with_found_checks` is asked in the base, once that is set up."""
    repository = LocalRepository(home, Path(work.source.checkout))
    with worktrees.scratch(home, repository, "judged", work.base, work.source) as worktree:
        session, plan = worktree.session, replace(plan, cwd=str(worktree.cwd))
        place = Workplace(home, worktree, plan.settings, cache(observer.warn), stop)  # Both setups have the same notes.
        hearing = None
        try:
            seed, is_found = _seed(home, work, plan)
            with (
                closing(Journal(_journal(home, session))) as journal,
                confinement(home, session, worktree.cwd, plan.settings, observer.warn),
                place.set_up(seed),
            ):
                if is_found:
                    seed = _tried(seed, with_found_checks(plan))
                    place.fill(work.base)  # A check that was left out may have rewritten files.
                hearing = Hearing(home, journal, session, replace(plan, seed=seed), observer, stop)
                try:
                    state, output = hearing.run(partial(_put_in_place, work, place, seed, observer)), ""
                except SetupFailedError as error:  # It worked on the base.
                    cause, _, output = str(error).partition("\n")
                    state = _rejected(hearing.state, cause)
                return Judgement(**vars(outcome_of(journal, home, Supervised(state), {})), setup_output=output)
        except SetupFailedError as error:
            raise DoggedError(f"The base cannot be set up, so there is nothing to compare with. {error}") from None
        except StoppedError:
            return Judgement(State(session=session), Cancelled(stop.reason or ""), None, 0, 0, 0)
        finally:
            disk.delete(_journal(home, session).parent)
            if hearing and (goal := hearing.state.branch.goal):
                disk.delete(home.store(goal.id))


def _put_in_place(work: Work, place: Workplace, seed: SeedRead, observer: Observer) -> None:
    if seed.setup:
        observer.warn("Putting the work in place, and running the setup again.")
    place.fill(work.base, Merged(commits.tree_of(place.worktree.git, work.tip)))
    copy_uncommitted(work, Path(place.worktree.path))
    place.save(replace(place.worktree, is_set_up=False))  # It may have other dependencies.
    with place.set_up(seed):
        pass


def _rejected(state: State, reason: str) -> State:
    assert state.branch.goal
    return with_goal(state, replace(state.branch.goal, status="exhausted", reason=reason))


def _journal(home: Home, session: str) -> Path:
    """Not the user's, where it would pass for a goal that can be resumed."""
    return home.store(f"judge-{session}") / "journal.sqlite3"


def _seed(home: Home, work: Work, plan: Plan) -> tuple[SeedRead, bool]:
    """And whether its checks were found, and have yet to be tried."""
    if not (base := Path(plan.cwd)).is_dir():
        raise RefusedError("The base does not have this folder. Judge from one above it.")
    seed = load_seed(base, home, vouched=True) or SeedRead()
    if seed.broken:
        raise RefusedError("\n".join(seed.problems))
    if checks := plan.given_checks or seed.checks:
        return seed_for(plan, seed, checks), False
    found = find_checks(base, installed_in=Path(work.source.checkout, work.source.folder))
    if not (checks := tuple(Check(each.name, each.command) for each in found.candidates)):
        raise RefusedError(_NO_CHECKS)
    return seed_for(plan, replace(seed, setup=seed.setup or found.setup), checks), True


def _tried(seed: SeedRead, found: Plan) -> SeedRead:
    if not found.checks:
        raise RefusedError(_NO_CHECKS)
    return replace(seed, checks=found.given_checks)
