"""Gitignore patterns, compiled for a walk that judges each entry by itself, from the top down."""

import re
from collections.abc import Iterable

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
