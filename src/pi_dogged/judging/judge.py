"""Judging in a worktree that lasts only as long as that takes. Nothing is left of it but the checks' logs."""

from contextlib import closing
from dataclasses import dataclass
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
from pi_dogged.infra.errors import RefusedError
from pi_dogged.infra.files import disk
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.commits import Merged
from pi_dogged.infra.git.repositories import LocalRepository
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.worktrees import worktrees
from pi_dogged.infra.worktrees.worktrees import Worktree
from pi_dogged.judging.hearing import Hearing
from pi_dogged.judging.work import Work, copy_uncommitted
from pi_dogged.runner.confinement import confinement
from pi_dogged.runner.outcome import RunOutcome, outcome_of
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.supervisor import Cancelled, Observer, Supervised
from pi_dogged.runner.workplace import StoppedError, Workplace

_NO_CHECKS = 'The base has no checks. Give one, such as --check tests="npm test", or commit .pi/gauntlet.json there.'
_ROWS_OF_A_LOOP = ("Iterations", "Interruptions", "Next")


@dataclass(frozen=True)
class Judgement(RunOutcome):
    @property
    def status(self) -> str:
        return "rejected" if self.state.status == "exhausted" else self.state.status

    def rows(self) -> list[tuple[str, str]]:
        """With all that a worker would have been told, for whoever is to mend the work."""
        state, run = self.state, self.state.gauntlet
        failed = (result for result in state.branch.results.values() if not result.passed)
        outputs = (f"$ {each.shown_command}\n{each.excerpt}\n{result_text(state, each)}" for each in failed)
        rejection = run and run.assessment and run.assessment.rejection
        why = paragraphs(*outputs, rejection.reason if rejection else "") if self.status == "rejected" else ""
        return [row for row in (*super().rows(), ("Why", why)) if row[1] and row[0] not in _ROWS_OF_A_LOOP]

    def as_json(self) -> dict[str, object]:
        return super().as_json() | {"status": self.status, "next": None}


def judge(home: Home, work: Work, plan: Plan, observer: Observer, stop: Stop) -> RunOutcome:
    repository = LocalRepository(home, Path(work.source.checkout))
    with worktrees.scratch(home, repository, "judged", work.base, work.source) as worktree:
        return _judge_in(worktree, home, work, plan, observer, stop)


def _judge_in(worktree: Worktree, home: Home, work: Work, plan: Plan, observer: Observer, stop: Stop) -> RunOutcome:
    session = worktree.session
    place, journal = Workplace(home, worktree, plan.settings, observer.warn, stop), Journal(_journal(home, session))
    hearing = None
    try:
        seed = _seed(home, worktree.cwd, plan)
        plan = replace(plan, seed=seed, cwd=str(worktree.cwd))

        def put_work_in_place() -> None:
            place.fill(work.base, Merged(commits.tree_of(worktree.git, work.tip)))
            copy_uncommitted(work, Path(worktree.path))
            place.save(replace(place.worktree, is_set_up=False))  # It may have other dependencies.
            with place.set_up(seed):
                pass

        with closing(journal), confinement(home, session, worktree.cwd, plan.settings, observer.warn):
            with place.set_up(seed):
                hearing = Hearing(home, journal, session, plan, observer, stop)
                state = hearing.run(put_work_in_place)
            return Judgement(**vars(outcome_of(journal, home, Supervised(state), {})))
    except StoppedError:
        return Judgement(State(session=session), Cancelled(stop.reason or ""), None, 0, 0, 0)
    finally:
        disk.delete(_journal(home, session).parent)
        if hearing and (goal := hearing.state.branch.goal):
            disk.delete(home.store(goal.id))


def _journal(home: Home, session: str) -> Path:
    """Not the user's, where it would pass for a goal that can be resumed."""
    return home.store(f"judge-{session}") / "journal.sqlite3"


def _seed(home: Home, base: Path, plan: Plan) -> SeedRead:
    """Of the checks that are found, only the tests: the others would have to be tried first."""
    if not base.is_dir():
        raise RefusedError("The base does not have this folder. Judge from one above it.")
    seed = load_seed(base, home, vouched=True) or SeedRead()
    if seed.broken:
        raise RefusedError("\n".join(seed.problems))
    checks = tuple(Check(name, command) for name, command in plan.checks.items()) or seed.checks
    if not checks:
        found = find_checks(base)
        checks = tuple(Check(each.name, each.command) for each in found.candidates if each.kind == "tests")
        seed = replace(seed, setup=seed.setup or found.setup)
    if not checks:
        raise RefusedError(_NO_CHECKS)
    return seed_for(plan, seed, checks)
