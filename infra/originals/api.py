"""What the feeder does with a goal's originals. Paths are relative to the session's folder."""

from collections.abc import Collection, Sequence
from pathlib import Path

from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.events.evidence import Edits, Names
from pi_dogged.domain.files.changes import Change, compare
from pi_dogged.domain.originals import by_products, edits, roles
from pi_dogged.domain.structs import replace
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.originals import finding, reading, records
from pi_dogged.infra.originals.diffs import diff_of
from pi_dogged.infra.originals.errors import explained
from pi_dogged.infra.originals.place import Place
from pi_dogged.infra.originals.project import ours, project_of, settled
from pi_dogged.infra.originals.records import Record
from pi_dogged.infra.originals.recovery import recover
from pi_dogged.infra.originals.running import swapped_in
from pi_dogged.infra.originals.vault import vault_of
from pi_dogged.infra.worktree.errors import printable
from pi_dogged.infra.worktree.globs import select
from pi_dogged.infra.worktree.manifests import short_hash

__all__ = ["diff", "find_edits", "record", "recover", "swapped_in", "with_user_edits"]

_START = "start"  # The id of the record that says which files count in this store.


@explained()
def record(cwd: Path, home: Home, store: Path, *, after_baseline_on: str | None = None) -> str:
    """An id that is the same for the same contents. What differs from `after_baseline_on` is the baseline's."""
    cwd = cwd.resolve(strict=True)
    with vault_of(store, cwd, create=True) as vault:
        if not (start := after_baseline_on or (vault.get(_START) or b"").decode()):
            with settled(Place.of(top := finding.top_of(cwd), home)):
                scope, paths = finding.first_look(cwd, top, ours(home))
                first = records.save(Record(scope, reading.read(cwd, paths, vault, {})), vault)
            vault.put(_START, first.encode())
            return first
    with project_of(cwd, home, store, start) as project:
        before, now = project.record, project.files_now()
        if not after_baseline_on:
            return records.save(replace(before, files=now), project.vault)
        learnt = by_products.learn(compare(before.files, now), before.files, set(before.scope.also))
        files = {path: entry for path, entry in now.items() if path not in learnt}
        after = replace(before, files=files, by_products=tuple(sorted(learnt.union(before.by_products))))
        project.vault.put(_START, (saved := records.save(after, project.vault)).encode())
        return saved


@explained()
def with_user_edits(cwd: Path, home: Home, store: Path, originals: str, left: str) -> str:
    """The originals, with whatever has changed since the record `left`."""
    with project_of(cwd, home, store, originals) as project:
        now, skipped = project.files_now(), set(project.record.by_products)
        changes = compare(records.load(left, project.vault).files, now)
        edited = {c.path for c in changes if c.path in now or not by_products.includes(skipped, c.path)}
        files = {path: entry for path, entry in project.record.files.items() if path not in edited}
        files |= {path: now[path] for path in edited & now.keys()}
        tests = {path for path in edited if roles.is_test(path)}.union(project.record.user_edited)
        return records.save(replace(project.record, files=files, user_edited=tuple(sorted(tests))), project.vault)


@explained()
def find_edits(
    cwd: Path,
    home: Home,
    store: Path,
    originals: str,
    checks: Sequence[Check],
    editable: Sequence[str],
    failed_tests: Collection[str],
) -> Edits:
    with project_of(cwd, home, store, originals) as project:
        old, now = project.record.files, project.files_now()
        changes = compare(old, now)
        wanted = {change.path for change in changes if _matches(editable, change.path)}
        found = edits.judge(changes, project.version(old), project.version(now), checks, wanted, failed_tests)
        return replace(
            found,
            files=short_hash(now, 20),
            changed=Names.of([printable(change.path) for change in changes]),
            reverted={n: tuple(Change(printable(c.path), c.how) for c in each) for n, each in found.reverted.items()},
            exempt=tuple(map(printable, sorted({*found.exempt, *project.record.user_edited}))),
        )


@explained()
def diff(cwd: Path, home: Home, store: Path, originals: str) -> dict[str, str]:
    with project_of(cwd, home, store, originals) as project:
        now = project.files_now()
        return {printable(change.path): diff_of(change, project, now) for change in compare(project.record.files, now)}


def _matches(globs: Sequence[str], path: str) -> bool:
    if not globs or path.startswith("../"):
        return False
    wanted = select(tuple(globs)).wanted
    return wanted.match(path, False) or any(wanted.match(each[:-1], True) for each in by_products.folders_of([path]))
