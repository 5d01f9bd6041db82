"""Checks the commit that a pass would make: what it holds, the user's hook, and the checks in a fresh clone of it."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pi_dogged.domain.commits import fitness
from pi_dogged.domain.commits.fitness import Fault
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.outputs.jobs import CheckCommit, RunCheck
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.git_words import failure
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.aside.checking import Run, run_in
from pi_dogged.infra.aside.copies import Changes, Content, Copy, copy_of
from pi_dogged.infra.confined import leads_to_hidden
from pi_dogged.infra.errors import printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.contents import key, mode
from pi_dogged.infra.git import own_repository
from pi_dogged.infra.worktrees import leftovers
from pi_dogged.infra.worktrees.committing import Work
from pi_dogged.infra.worktrees.worktrees import Worktree

_ATTEMPT = -3  # So that these logs replace no others.
SETUP_TIMEOUT_MS = 3_600_000


def check_commit(work: Work, job: CheckCommit, run: Run, is_cancelled: Callable[[], bool]) -> Iterator[Fault | str]:
    """Faults for the model, and notes for the user."""
    faults, notes = fitness.standing(work.faults(), job.told)
    yield from faults
    yield from notes
    if faults:
        return
    checks, setup = job.checks, work.worktree.setup
    tree, hook = work.write_tree(), hook_of(work.worktree, "pre-commit")
    absent = _absent_from_clone(work, tree, has_setup=bool(setup))
    if not absent and (not hook or tree == work.worktree.tree):
        return
    with copy_of(work.project, is_cancelled) as copy:
        clone = _Clone(copy, work.worktree, run, checks[0][0])
        clone.become(absent, tree)
        failed = clone.first_failure([("setup", setup)] if setup and absent else [], checks if absent else ())
        if failed:
            clone.become({}, tree)
            if clone.first_failure([], [each for each in checks if each[0].name == failed.name]):
                yield f"The commit could not be tried by itself, since {failed.name} cannot run in a copy."
                return
            names = printable(listing(sorted(absent), 20))
            cause = f"The commit fails in a fresh clone, which lacks these files or has them otherwise: {names}."
            yield Fault(
                f"{cause} If git ignores one that belongs in it, change .gitignore or move it.\n{failure(failed)}"
            )
        elif hook and (refusal := clone.first_failure([("pre-commit", hook)], ())):
            clone.become(absent | _undone(work), work.worktree.tree)
            if clone.first_failure([("pre-commit", hook)], ()):
                yield f"Your pre-commit hook refuses this commit, and also one with no change.\n{failure(refusal)}"
            else:
                yield Fault(f"The user's pre-commit hook refuses the commit.\n{failure(refusal)}")


def hook_of(worktree: Worktree, name: str, *arguments: str) -> str | None:
    """The command for the user's own, at the root of the repository that it is run in."""
    asked = ("rev-parse", "--path-format=absolute", "--git-path", f"hooks/{name}")
    if not worktree.checkout or not os.access(hook := worktree.git.with_hooks().run(*asked).strip(), os.X_OK):
        return None
    return f"cd {shlex.quote(os.path.relpath('.', worktree.folder))} && {shlex.join([hook, *arguments])}"


class _Clone:
    def __init__(self, copy: Copy, worktree: Worktree, run: Run, like: RunCheck) -> None:
        self._copy, self._worktree, self._run, self._like = copy, worktree, run, like

    def become(self, changes: Changes, tree: str) -> None:
        """With `tree` staged. `changes` are by path from the root."""
        worktree, top = self._worktree, self._copy.top
        self._copy.become({os.path.relpath(path, worktree.folder): content for path, content in changes.items()})
        git = own_repository.over(worktree.git, top, index := top.with_name(f".{top.name}.index"))
        git.run("read-tree", tree)
        git.run("update-index", "-q", "--refresh", may_find_nothing=True)
        own_repository.create(worktree.git, top, worktree.parents[0], index)

    def first_failure(
        self, commands: Sequence[tuple[str, str]], checks: Sequence[tuple[RunCheck, int]]
    ) -> Result | None:
        own = [
            (RunCheck(self._like.gauntlet_run, 0, name, command, SETUP_TIMEOUT_MS, None), 0)
            for name, command in commands
        ]
        for check, retries in (*own, *checks):
            if not (result := run_in(self._copy, replace(check, attempt=_ATTEMPT), self._run, retries)).passed:
                return result
        return None


def _absent_from_clone(work: Work, tree: str, *, has_setup: bool) -> dict[str, Content | None]:
    """How a clone that was set up would differ from the worktree, but for caches."""
    worktree, found = work.worktree, dict[str, Content | None]()
    folders = {folder for path in work.paths for folder in map(str, Path(path).parents)}
    for entry, _ in leftovers.written_after(worktree, worktree.set_up_at, dependencies=has_setup):
        path, theirs = entry.path, Path(worktree.checkout or "/nowhere", entry.path)
        if path in work.paths or path in folders or f"{path}/".startswith(work.submodules):
            continue
        if leftovers.is_copied(worktree, path):
            if entry.kind == "file" and theirs.is_file() and not entry.made_as and not leads_to_hidden(theirs):
                found[path] = disk.mode_of(theirs.stat()), theirs.read_bytes()
        elif entry.kind != "folder":
            found[(entry.made_as and leftovers.dependency_folder(path)) or path] = None
        elif not entry.made_as and not any(Path(worktree.path, path).iterdir()):
            found[path] = None
    committed = work.contents.files(tree)
    for path, file in work.changed.items():  # Git may change a file on its way in and out, as it does line endings.
        if committed.get(path, file) != file and work.project.contents.holds(key(file)):
            content = worktree.git.output("cat-file", "--filters", f"{tree}:{path}")
            found |= {path: (mode(file), content)} if work.contents.hash(content) != key(file) else {}
    return found


def _undone(work: Work) -> dict[str, Content | None]:
    paths = (*work.changed, *work.gone)
    old = {path: (file, work.contents.get(key(file))) for path in paths if (file := work.tracked.get(path))}
    return dict.fromkeys(paths) | {path: (mode(file), data or b"") for path, (file, data) in old.items()}
