"""What the reviewer gets when it reads or searches the files."""

from collections.abc import Iterable, Sequence

from pi_dogged.domain.text.fitting import cut, size

_LONGEST_LINE = 1000
_LONGEST_MATCH = 200
_NOTE = 60


def page(text: str, offset: int, room: int) -> str:
    """Numbered lines, from the line `offset`."""
    lines, shown = text.removesuffix("\n").split("\n"), []
    for number in range(max(1, offset), len(lines) + 1):
        shown.append(f"{number}: {lines[number - 1][:_LONGEST_LINE]}")
        if (room := room - size(shown[-1]) - 1) < _NOTE:
            shown[-1] = f"[It has {len(lines):,} lines. Read on with offset {number}.]"
            break
    return "\n".join(shown) or f"It has only {len(lines):,} lines."


def folder(path: str, paths: Sequence[str], room: int) -> str:
    """For a `path` that is none of the files."""
    prefix = "" if path == "." else f"{path}/"
    inside = (each.removeprefix(prefix).partition("/") for each in paths if each.startswith(prefix))
    names = sorted({name + slash for name, slash, _ in inside})
    return cut("\n".join(names), room) or "That is not among the project's files. Ignored files cannot be read."


def matches(wanted: str, files: Iterable[tuple[str, str]], room: int) -> str:
    """`files` are paths with their texts. They are read only as far as there is room."""
    wanted, found = wanted.lower(), list[str]()
    for path, text in files:
        lines = enumerate(text.split("\n"), 1) if wanted in text.lower() else ()
        more = [path] if wanted in path.lower() else []
        more += (f"{path}:{n}: {line.strip()[:_LONGEST_MATCH]}" for n, line in lines if wanted in line.lower())
        found += more
        if more and size("\n".join(found)) > room:
            break
    return cut("\n".join(found), room) or "No match. The text is taken as it is, and not as a pattern."
