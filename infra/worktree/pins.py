"""Pins files by content, and later says which of them changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from pi_dogged.domain.files.changes import Change, compare
from pi_dogged.infra.worktree import manifests
from pi_dogged.infra.worktree.budget import Budget
from pi_dogged.infra.worktree.disk import path_within
from pi_dogged.infra.worktree.errors import WorkTreeError, failures_explained, printable
from pi_dogged.infra.worktree.fingerprints import fingerprints
from pi_dogged.infra.worktree.git import Git, find_repository
from pi_dogged.infra.worktree.globs import select
from pi_dogged.infra.worktree.ignores import IgnoreRules
from pi_dogged.infra.worktree.manifests import Manifest, ManifestId
from pi_dogged.infra.worktree.walk import Walk

SECONDS = 30
HEADROOM = 2  # What could just be pinned must still be comparable after the project has grown.


@dataclass(frozen=True)
class Pinned:
    id: str
    count: int


@failures_explained()
def pin(cwd: Path, globs: Sequence[str], store: Path) -> Pinned:
    """Records the matching files, and the ignore rules of this moment, in a manifest under `store`."""
    manifest = _survey(_with_present_rules(_walk(cwd, globs, Budget(SECONDS), store)))
    return Pinned(str(manifests.save(manifest, store)), len(manifest.files))


@failures_explained()
def changes(cwd: Path, globs: Sequence[str], pinned_id: str, store: Path) -> list[Change]:
    """What was changed, deleted or added since `pin`. Only the ignore rules as pinned excuse a new file."""
    manifest_id = ManifestId.parse(pinned_id)
    walk = _walk(cwd, globs, Budget(SECONDS * HEADROOM, HEADROOM), store)
    if manifest_id and (pinned := manifests.load(manifest_id, store)):
        now = _survey(replace(walk, rules=pinned.rules), also=pinned.files)
        return [Change(printable(each.path), each.how) for each in compare(pinned.files, now.files)]
    if manifest_id and _still_the_same(walk, manifest_id):
        return []
    raise WorkTreeError("the files differ from those pinned, and the list of pinned files is gone")


@failures_explained()
def digest(cwd: Path, globs: Sequence[str]) -> str | None:
    """A hash of the names and contents of the files that `pin` would record; None if there are none."""
    files = _survey(_with_present_rules(_walk(cwd, globs, Budget(SECONDS)))).files
    return manifests.short_hash(files, 20) if files else None


@failures_explained()
def count(cwd: Path, globs: Sequence[str]) -> int:
    return len(_survey(_with_present_rules(_walk(cwd, globs, Budget(SECONDS)))).files)


def _walk(cwd: Path, globs: Sequence[str], budget: Budget, store: Path | None = None) -> Walk:
    cwd = cwd.resolve(strict=True)
    own_folder = path_within(cwd, store) if store else None
    return Walk(cwd, select(tuple(globs)), IgnoreRules.none(), budget, own_folder)


def _with_present_rules(walk: Walk) -> Walk:
    try:
        rules = IgnoreRules.above(walk.cwd, find_repository(walk.cwd))
        tracked = Git(walk.cwd, timeout=walk.budget.seconds).records("ls-files", "--recurse-submodules")
    except WorkTreeError:  # With no git to ask, the project's own .gitignore files still show the intent.
        rules, tracked = IgnoreRules.none(), []
    return replace(walk, rules=rules, tracked=frozenset(tracked), reads_gitignores=True)


def _survey(walk: Walk, also: Iterable[str] = ()) -> Manifest:
    paths = chain(walk.paths(), also)
    return Manifest(fingerprints(walk.cwd, paths, walk.budget), walk.rules)


def _still_the_same(walk: Walk, pinned: ManifestId) -> bool:
    """Without the manifest, today's ignore rules may excuse a file only if they are the pinned ones."""
    walk = _with_present_rules(walk)
    now = _survey(walk)
    if (now_id := now.id) == pinned:
        return True
    proven = IgnoreRules(
        now.rules.cwd,
        now.rules.gitignores if now_id.gitignores == pinned.gitignores else {},
        now.rules.excludes if now_id.excludes == pinned.excludes else "",
    )
    budget = Budget(walk.budget.seconds, HEADROOM)
    return _survey(replace(walk, rules=proven, reads_gitignores=False, budget=budget)).id.files == pinned.files
