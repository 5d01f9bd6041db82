"""What a list of globs selects, and which folders are worth entering to find it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from pi_dogged.domain.files.globs import gitignore_patterns, glob_problem
from pi_dogged.domain.files.versions import folders_of
from pi_dogged.infra.errors import FilesError

_NAMED_GROUP = re.compile(r"\(\?P<\w+>")


class Patterns:
    """Matches an entry that any pattern names, though not what lies under it: that is the walk's business."""

    def __init__(self, patterns: Iterable[str]) -> None:
        regexes: dict[tuple[bool, bool], list[str]] = {}
        for pattern in patterns:
            body = pattern.removesuffix("/")
            if regex := _regex(body):
                regexes.setdefault(("/" in body, body != pattern), []).append(regex)
        # One regex for each kind, and unanchored ones tried on the name alone: many times faster than a spec.
        self._kinds = [
            (anchored, folders_only, re.compile(rf"(?:{'|'.join(kind)})\Z", re.DOTALL))
            for (anchored, folders_only), kind in regexes.items()
        ]

    def match(self, path: str, is_folder: bool) -> bool:
        name = path.rpartition("/")[2]
        for anchored, folders_only, regex in self._kinds:
            if (is_folder or not folders_only) and regex.match(path if anchored else name):
                return True
        return False


class Selection:
    def __init__(self, globs: tuple[str, ...]) -> None:
        for glob in globs:
            if problem := glob_problem(glob):
                raise FilesError(f"the glob {glob[:80]!r} {problem}")
        patterns = [pattern for glob in globs for pattern in gitignore_patterns(glob)]
        # Whoever protects app/[id]/page.tsx means the folder with brackets in its name.
        patterns += [re.sub(r"(?<!\\)\[", r"\\[", pattern) for pattern in patterns if "[" in pattern]
        self._patterns = patterns
        self.named_files = frozenset(
            re.sub(r"\\(.)", r"\1", pattern.removeprefix("/"))
            for pattern in patterns
            if not re.search(r"(?<!\\)[*?\[]|/$", pattern)
        )

    def holds(self, path: str) -> bool:
        """Whether a file is selected, itself or with a folder above it."""
        above = (self.wanted.match(folder[:-1], is_folder=True) for folder in folders_of([path]))
        return not path.startswith("../") and (self.wanted.match(path, is_folder=False) or any(above))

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


def _regex(body: str) -> str | None:
    """None for a malformed pattern, which git too passes over."""
    # Imported late: it takes 25 ms, and an empty folder needs no matching.
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    if body.endswith("/**"):
        body += "/*"
    elif body == "**":
        body = "*"
    try:
        regex, _ = GitIgnoreSpecPattern.pattern_to_regex("/" + body.removeprefix("/"))
        if regex is None:
            return None
        re.compile(regex)
    except (ValueError, re.error):
        return None
    return _NAMED_GROUP.sub("(?:", regex if regex.startswith("^") else f".*{regex}")
