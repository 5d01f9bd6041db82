"""The changes since the originals as unified diffs, made here so that no attribute or setting of git can hide one."""

from pi_dogged.domain.files import conflicts
from pi_dogged.domain.files.changes import Change, compare
from pi_dogged.domain.files.hunks import hunks
from pi_dogged.domain.originals import roles
from pi_dogged.infra.errors import printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.originals.records import Originals

_SIDES = [
    f"{side} of the conflict: a removed line is work that the resolution drops"
    for side in ("one side", "the other side")
]


def diffs(originals: Originals, *, whole_functions: bool = False) -> dict[str, str]:
    """By path."""
    return {
        printable(change.path): _diff(change, originals, whole_functions)
        for change in compare(originals.old, originals.now)
    }


def _diff(change: Change, originals: Originals, whole_functions: bool) -> str:
    path, sides = change.path, (originals.old, originals.now)
    old_mode, new_mode = (files.get(path, "").partition(":")[0] for files in sides)
    lines = [f"--- {f'a/{path}' if old_mode else '/dev/null'}", f"+++ {f'b/{path}' if new_mode else '/dev/null'}"]
    if new_mode and new_mode != old_mode and (old_mode or new_mode == disk.LINK):
        lines.append(f"mode {old_mode or 'none'} -> {new_mode}")
    old, new = (originals.content(files, path) for files in sides)
    if old is None or new is None:
        lines.append(f"File {change.how}; its content was too large to keep, or is gone")
    elif not roles.language_of(path) and b"\0" in old[:8000] + new[:8000]:  # A NUL in a comment hides no code.
        lines.append(f"Binary file {change.how} ({len(old):,} -> {len(new):,} bytes)")
    elif conflicts.is_resolved(marked := old.decode(errors="replace"), new.decode(errors="replace")):
        heading, lines = lines, []
        for side, text in zip(_SIDES, conflicts.sides(marked), strict=True):
            lines += [
                f"{heading[0]} ({side})",
                *heading[1:],
                *hunks(_lines(text.encode()), _lines(new), whole_functions=whole_functions),
            ]
    else:
        lines += hunks(_lines(old), _lines(new), whole_functions=whole_functions)
    return printable("\n".join(lines) + "\n")


def _lines(data: bytes) -> list[str]:
    return data.decode(errors="replace").replace("\0", "␀").removesuffix("\n").split("\n") if data else []
