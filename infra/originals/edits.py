"""How the files differ from the originals, and what goes back for the run with them."""

from collections.abc import Collection, Sequence

from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.events.evidence import Edits, Names
from pi_dogged.domain.files.changes import Change, compare
from pi_dogged.domain.files.versions import as_text
from pi_dogged.domain.originals import edits, manifests, roles
from pi_dogged.domain.originals.reach import reach_of
from pi_dogged.domain.originals.witnesses import witnesses
from pi_dogged.domain.structs import replace
from pi_dogged.infra.aside.copies import Changes, Content
from pi_dogged.infra.errors import FilesError, printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.contents import mode
from pi_dogged.infra.files.globs import select
from pi_dogged.infra.files.pins import short_hash
from pi_dogged.infra.originals.records import Originals


def find_edits(
    originals: Originals, checks: Sequence[Check], editable: Sequence[str], failed_tests: Collection[str]
) -> Edits:
    changes = compare(originals.old, originals.now)
    wanted = {change.path for change in changes if select(tuple(editable)).holds(change.path)}
    found = edits.judge(changes, *originals.versions, checks, wanted, failed_tests)
    return replace(
        found,
        files=digest(originals),
        changed=Names.of([printable(change.path) for change in changes]),
        reverted={n: tuple(Change(printable(c.path), c.how) for c in each) for n, each in found.reverted.items()},
        exempt=tuple(map(printable, sorted({*found.exempt, *originals.record.user_edited}))),
    )


def digest(originals: Originals) -> str:
    """Of the files as they are now."""
    return short_hash(originals.now, 20)


def changed_paths(originals: Originals) -> list[str]:
    return [printable(change.path) for change in compare(originals.old, originals.now)]


def going_back(originals: Originals, reverted: Sequence[Change]) -> Changes:
    """What turns the present files into those with the original tests."""
    old, now, named = originals.old, originals.now, {change.path for change in reverted}
    wanted: dict[str, Content | None] = {}
    for path in (change.path for change in compare(old, now) if printable(change.path) in named):
        if (data := originals.content(old, path)) is None:
            raise FilesError(f"the original of {path} was too large to keep, or is gone from the repository")
        wanted[path] = (mode(old[path]), data) if path in old else None
        kind = mode(old.get(path, "644"))
        is_plain = path in now and disk.LINK not in (kind, mode(now[path]))
        if roles.is_manifest(path) and is_plain and not roles.in_data_folder(path):
            merged = manifests.with_old_settings(path, as_text(data), as_text(originals.content(now, path) or b""))
            wanted[path] = wanted[path] if merged is None else (kind, merged.encode())
    return wanted


def old_source(originals: Originals) -> tuple[Changes, list[str]]:
    """What turns the present files into the old source with the new tests, and the test files that differ."""
    changes = compare(originals.old, originals.now)
    source = [each for each in changes if not roles.is_test(each.path)]
    tests = [printable(each.path) for each in changes if roles.is_test(each.path)]
    # New tests may not load without their configuration, and would then seem to need the change.
    back = (each for each in source if roles.is_manifest(each.path) or not roles.configures(each.path))
    return going_back(originals, [Change(printable(each.path), each.how) for each in back]), tests


def edited_tests(originals: Originals) -> list[str]:
    """With their fixtures, helpers and configuration: all that differs from the start in a run on the old source."""
    paths = (change.path for change in compare(originals.old, originals.now))
    return [path for path in paths if roles.is_test(path) or (roles.configures(path) and not roles.is_manifest(path))]


def witnesses_of(originals: Originals, command: str, changes: Changes) -> list[list[str]]:
    paths = {*originals.now, *changes} - {path for path, content in changes.items() if not content}
    reach = reach_of(command, *originals.versions)
    return witnesses(paths, changes, reach.files)
