"""The `check:` and `after:` lines of a list of goals. They are read raw, since Markdown would eat a `*` or a `_`."""

import re
from collections.abc import Sequence

from msgspec import Struct

_OPENING = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+(?:\[ ?\]\s+)?)?")
_DIRECTIVE = re.compile(r"(?i)(\*\*|__|)(checks?|after) ?(?:\1:|:\1)(.*)")


class Directive(Struct, frozen=True):
    word: str  # As it was written.
    value: str

    @property
    def is_check(self) -> bool:
        return self.word.lower() != "after"

    @property
    def is_certain(self) -> bool:
        """Else it may be a sentence, such as "After: the page loads at once"."""
        return self.word in ("check", "after") or bool(re.match(r"\S+=", self.value))


def directive_in(line: str) -> Directive | None:
    text = _OPENING.sub("", line, count=1).rstrip()
    if text.endswith("-->") and " <!--" in text:
        text = text.rpartition(" <!--")[0].rstrip()
    found = _DIRECTIVE.fullmatch(re.sub(r"^`([^`]+)`$", r"\1", text))
    return Directive(found[2], found[3].strip()) if found else None


def with_checks_joined(lines: Sequence[str]) -> list[str]:
    """A check goes on after a backslash, as in a shell. Every line keeps its number."""
    joined = list(lines)
    for start in range(len(joined)):
        number = start + 1
        if joined[start].endswith(" \\") and (found := directive_in(joined[start])) and found.is_check:
            parts = [joined[start]]
            while parts[-1].endswith(" \\") and _goes_on(joined[number : number + 1]):
                parts.append(joined[number].lstrip())
                joined[number], number = "", number + 1
            joined[start] = " ".join(part.removesuffix(" \\") for part in parts)
    return joined


def _goes_on(following: Sequence[str]) -> bool:
    return any(line.strip() and not directive_in(line) and not re.match(r"#|[-*+] ", line) for line in following)
