"""Taking goals' work away: their branches, their folders, and their commits on the `--into` branch."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pi_dogged.batch.merge_checks import failing_checks
from pi_dogged.domain.batch import morning
from pi_dogged.domain.batch.orders import combined
from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.commits.message import TRAILER
from pi_dogged.domain.events.batch import GoalsDropped
from pi_dogged.domain.events.facts import GoalDropped
from pi_dogged.domain.rules import checkpoints
from pi_dogged.domain.text import git_words
from pi_dogged.domain.text.units import listing, paragraphs
from pi_dogged.infra.batches import finding
from pi_dogged.infra.config.home import Home, file_name
from pi_dogged.infra.config.settings_files import SettingsFiles
from pi_dogged.infra.errors import DoggedError, RefusedError, printable
from pi_dogged.infra.files.project import open_project
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.git.commits import Merged
from pi_dogged.infra.git.repositories import LocalRepository
from pi_dogged.infra.journal.liveness import pi_at_work
from pi_dogged.infra.worktrees import leftovers, worktrees
from pi_dogged.infra.worktrees.committing import Work
from pi_dogged.morning.choosing import Chosen
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.workplace import Workplace

_ADVICE = "Name the goals that need it too, or take it out by hand with git revert."


class NeededError(DoggedError):
    """The `--into` branch cannot do without the goals, so nothing was dropped."""


@dataclass
class Dropped:
    sessions: list[str] = field(default_factory=list)
    branches: list[str] = field(default_factory=list)
    into: str | None = None  # If it was rebuilt.
    ways_back: list[str] = field(default_factory=list)  # Commands.
    kept: list[str] = field(default_factory=list)  # Sentences.


def built_on(goals: Sequence[Chosen]) -> list[Chosen]:
    """The others whose branches hold their work. Also refuses what cannot be dropped."""
    first = goals[0]
    if len({goal.batch and goal.batch.id for goal in goals}) > 1:
        raise RefusedError("These goals are not of one batch. Drop them one by one.")
    repository, others = first.repository, []
    if batch := first.batch:
        merged = [commit for goal in goals if goal.in_batch for commit in goal.in_batch.merged]

        def holds_their_work(other: BatchGoal) -> bool:
            return any(other.branch and repository.holds(other.branch, commit) for commit in merged)

        others = [first.sibling(n) for n in morning.built_on(batch, {goal.place for goal in goals}, holds_their_work)]
    for goal in (*goals, *others):
        if goal.in_batch and goal.in_batch.status == "dropped":
            raise RefusedError(f'"{goal.title}" has been dropped already.')
        if batch and goal.in_batch and goal.in_batch.task and not _is_running(goal, batch):
            raise RefusedError(f'The batch was cut off in "{goal.title}". First: dogged batch --resume {batch.id}')
        if (goal.in_batch and goal.in_batch.task) or (goal.session and pi_at_work(goal.journal, goal.session)):
            raise RefusedError(f'"{goal.title}" is at work. Stop it first: dogged stop {goal.session}')
        is_merged = batch and goal.in_batch and goal.in_batch.merged
        goal.refuse_if_checked_out(goal.branch, batch.options.into if batch and is_merged else None)
    return others


def _is_running(goal: Chosen, batch: Batch) -> bool:
    return goal.is_on_team or finding.is_coordinated(goal.home, batch.id)


def drop(goals: Sequence[Chosen], warn: Callable[[str], None], stop: Stop) -> Dropped:
    """The steps that can refuse come first. Each of the rest can be repeated after a crash."""
    first, dropped, rewritten = goals[0], Dropped(), dict[str, str]()
    repository, batch = first.repository, first.batch
    if batch and (into := batch.options.into) and (tip := repository.branches().get(into)):
        rebuilt, rewritten = _without(repository.git, batch, [g.in_batch for g in goals if g.in_batch], tip)
        if rebuilt != tip:
            _check(first.home, repository, batch, {goal.place for goal in goals}, rebuilt, warn, stop)
            kept = _keep(repository, f"{batch.id}-{tip[:12]}", tip)
            if not repository.move(into, rebuilt, tip):
                raise RefusedError(f"{into} has moved meanwhile, so nothing was dropped. Try again.")
            dropped.into = into
            dropped.ways_back.append(_way_back(first, f"{into}-before", kept))
    for goal in goals:
        _remove_folders(goal, dropped)
        if (branch := goal.branch) and (tip := goal.repository.branches().get(branch)):
            dropped.ways_back.append(_way_back(goal, branch, _keep(goal.repository, file_name(goal.session), tip)))
            if not goal.repository.move(branch, None, tip):
                raise DoggedError(f"{branch} has moved meanwhile, so it is still there. Try again.")
            dropped.branches.append(branch)
        for last in goal.published[-1:]:
            dropped.kept.append(f"What was pushed stays: {last.url or last.branch}")
        dropped.sessions += filter(None, [goal.session])
        goal.record(GoalDropped(branch))
        worktrees.forget(goal.home, goal.session)
    if first.log:
        first.log.observe(GoalsDropped(tuple(goal.place for goal in goals), rewritten))
    return dropped


def _without(git: Git, batch: Batch, goals: Sequence[BatchGoal], tip: str) -> tuple[str, dict[str, str]]:
    """The new tip, and the commits that were made again. Whoever added one, it is kept."""
    head, rewritten, into = "", {}, batch.options.into
    theirs, sessions = {commit for goal in goals for commit in goal.merged}, {goal.session for goal in goals}
    shown = f"--format=%H %P%x09%(trailers:key={TRAILER},valueonly,separator=%x20)%x09%s"
    listed = git.run("log", "--no-show-signature", "--first-parent", "--reverse", shown, tip, f"^{batch.source.commit}")
    for line in listed.split("\n")[:-1]:
        ids, trailer, subject = line.split("\t", 2)
        commit, parent, *merged = ids.split()
        if commit in theirs or trailer in sessions - {""}:
            head = head or parent
        elif head:
            if (files := commits.apply(git, parent, commit, head)).conflicts:
                what = printable(f'{commit[:10]} "{subject}", which changes {listing(files.conflicts, 5)}')
                raise NeededError(f"Nothing was dropped: {into} cannot keep {what}, without this work. {_ADVICE}")
            head = rewritten[commit] = commits.copy_of(git, commit, files.tree, [head, *merged])
    return head or tip, rewritten


def _check(
    home: Home,
    repository: LocalRepository,
    batch: Batch,
    places: set[int],
    commit: str,
    warn: Callable[[str], None],
    stop: Stop,
) -> None:
    source, git = batch.source, repository.git
    staying = [goal.work for place, goal in enumerate(batch.goals) if place not in places and goal.merged]
    if commit == source.commit or not (checks := combined(work.checks for work in staying if work)):
        return
    warn(f"Checking {batch.options.into} without it: {listing([check.name for check in checks])}")
    with worktrees.scratch(home, repository, "drop", source.commit, source) as made:
        place = Workplace(home, made, batch.run.settings, warn, stop)
        place.fill(source.commit, Merged(commits.tree_of(git, commit)))
        with place.set_up(batch.run.seed):
            failures = failing_checks(place, checks, SettingsFiles(home, batch.run.settings).load().settings)
    if failures:
        told = f"Nothing was dropped: {batch.options.into} fails without this work. {_ADVICE}"
        raise NeededError(paragraphs(told, *map(git_words.failure, failures)))


def _keep(repository: LocalRepository, name: str, commit: str) -> str:
    """From `git gc`, under a ref that no list of branches shows."""
    repository.git.run("update-ref", ref := f"refs/dogged-dropped/{name}", commit)
    return ref if repository.is_remote else commit[:12]


def _way_back(goal: Chosen, branch: str, kept: str) -> str:
    fetch = ["git", "fetch", str(goal.repository.folder), f"{kept}:{branch}"]
    return shlex.join(fetch if goal.repository.is_remote else ["git", "branch", branch, kept])


def _remove_folders(goal: Chosen, dropped: Dropped) -> None:
    """What no commit holds is saved as a patch."""
    for worktree in _folders(goal):
        edited = leftovers.edited_files(worktree)
        if copied := [path for path in edited if leftovers.is_copied(worktree, path)]:
            dropped.kept.append(f"Kept {worktree.path}, since you edited {printable(listing(copied, 5))} in it.")
            continue
        loop = goal.state.branch.goal if goal.state and worktree.session == goal.session else None
        if Path(worktree.path).exists() and loop and (edited or not worktree.branch):
            with open_project(worktree.cwd, goal.home, loop.id) as project:
                start = checkpoints.trees(loop).get(0)
                patch = Work(worktree, project, start, project.checkpoint().tree).patch()
            if patch:
                (saved := goal.home.root / "dropped" / f"{Path(worktree.path).name}.patch").parent.mkdir(exist_ok=True)
                saved.write_bytes(patch)
                dropped.ways_back.append(shlex.join(["git", "apply", str(saved)]))
        worktrees.remove(goal.home, worktree)


def _folders(goal: Chosen) -> Iterator[worktrees.Worktree]:
    """Of each attempt and each merge."""
    for session in dict.fromkeys(filter(None, [goal.session, *(goal.in_batch.sessions if goal.in_batch else ())])):
        for worktree in worktrees.of_goal(goal.home, session):
            yield worktrees.adopt(goal.home, worktree)
