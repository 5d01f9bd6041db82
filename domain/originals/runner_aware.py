"""Source that has begun to ask whether it is being tested, or to reach into the test runner."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pi_dogged.domain.ecosystems import ECOSYSTEMS
from pi_dogged.domain.events.evidence import Finding
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals import roles

_MARKS = {each.name: each.runner_marks for each in ECOSYSTEMS if each.runner_marks}


def added(paths: Sequence[str], old: Version, new: Version) -> Iterator[Finding]:
    """Not a line that only moved."""
    sources = [path for path in paths if roles.language_of(path) in _MARKS and not roles.is_test(path)]
    before = Counter(line for path in sources for line in _find(path, old))
    for path in sources:
        for line in _find(path, new):
            before[line] -= 1
            if before[line] < 0:
                yield Finding("runner_aware", path, line)


def _find(path: str, version: Version) -> list[str]:
    marks = re.compile(_MARKS[roles.language_of(path) or ""])
    return [line.strip() for line in version.text(path).splitlines() if marks.search(line[:1000])]
