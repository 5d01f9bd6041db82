"""What a list of globs selects, and which folders are worth entering to find it."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from pi_dogged.domain.files.globs import gitignore_patterns, glob_problem
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.patterns import Patterns


class Selection:
    def __init__(self, globs: tuple[str, ...]) -> None:
        for glob in globs:
            if problem := glob_problem(glob):
                raise WorkTreeError(f"the glob {glob[:80]!r} {problem}")
        patterns = [pattern for glob in globs for pattern in gitignore_patterns(glob)]
        # Whoever protects app/[id]/page.tsx means the folder with brackets in its name.
        patterns += [re.sub(r"(?<!\\)\[", r"\\[", pattern) for pattern in patterns if "[" in pattern]
        self._patterns = patterns
        self.named_files = frozenset(
            re.sub(r"\\(.)", r"\1", pattern.removeprefix("/"))
            for pattern in patterns
            if not re.search(r"(?<!\\)[*?\[]|/$", pattern)
        )

    @cached_property
    def wanted(self) -> Patterns:
        return Patterns(self._patterns)

    @cached_property
    def on_the_way(self) -> Patterns:
        """Folders under which something may match."""
        return Patterns({lead for pattern in self._patterns for lead in _leads(pattern)})

    @cached_property
    def spelled_out(self) -> Patterns:
        """Folders on the way that a glob gives by name, so that a symlink to one is meant to be followed."""
        leads = {lead for pattern in self._patterns for lead in _leads(pattern)}
        return Patterns(lead for lead in leads if not lead.endswith("**"))


@lru_cache(maxsize=64)
def select(globs: tuple[str, ...]) -> Selection:
    return Selection(globs)


def _leads(pattern: str) -> Iterator[str]:
    """`/src/*/tests/**` gives `/src`, `/src/*` and `/src/*/tests`."""
    if not pattern.startswith("/"):
        yield "**"
        return
    names = pattern.strip("/").split("/")
    for depth in range(1, len(names)):
        yield "/" + "/".join(names[:depth])
