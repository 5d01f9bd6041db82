"""One file's change as a unified diff. It is made here, so that no attribute or setting of git can hide it."""

from difflib import unified_diff

from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.originals import roles
from pi_dogged.infra.originals import records
from pi_dogged.infra.originals.project import Project
from pi_dogged.infra.worktree.errors import printable

_MOST_LINES_MATCHED = 20_000  # Matching can take quadratic time.


def diff_of(change: Change, project: Project, now: dict[str, str]) -> str:
    path, sides = change.path, (project.record.files, now)
    old_mode, new_mode = (files.get(path, "").partition(":")[0] for files in sides)
    lines = [f"--- {f'a/{path}' if old_mode else '/dev/null'}", f"+++ {f'b/{path}' if new_mode else '/dev/null'}"]
    if new_mode and new_mode != old_mode and (old_mode or new_mode == records.LINK):
        lines.append(f"mode {old_mode or 'none'} -> {new_mode}")
    old, new = (records.content(files, path, project.vault) for files in sides)
    if old is None or new is None:
        lines.append(f"File {change.how}; its content was too large to keep, or is gone")
    elif not roles.language_of(path) and b"\0" in old[:8000] + new[:8000]:  # A NUL in a comment hides no code.
        lines.append(f"Binary file {change.how} ({len(old):,} -> {len(new):,} bytes)")
    else:
        lines += _hunks(_lines(old), _lines(new))
    return printable("\n".join(lines) + "\n")


def _lines(data: bytes) -> list[str]:
    return data.decode(errors="replace").replace("\0", "␀").removesuffix("\n").split("\n") if data else []


def _hunks(old: list[str], new: list[str]) -> list[str]:
    if len(set(old) ^ set(new)) <= _MOST_LINES_MATCHED:
        return list(unified_diff(old, new, lineterm=""))[2:]
    return [f"@@ -1,{len(old)} +1,{len(new)} @@", *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
