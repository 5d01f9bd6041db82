"""What a glob means, and why one cannot be used."""

import re

MAX_GLOB_LENGTH = 1_000
MAX_ALTERNATIVES = 256
MAX_STARS_IN_A_NAME = 6  # Matching backtracks once for each.

_UNPRINTABLE = re.compile(r"[\0-\x1f\ud800-\udfff]")
# Bash gives a meaning to `${a,b}` and `{1..3}`, and a glob does not. No usable glob holds these stand-ins.
_HIDE, _SHOW = str.maketrans("$.", "\0\1"), str.maketrans("\0\1", "$.")
_ESCAPE_OR_CLASS = re.compile(r"\\[^/]|\[(?P<members>[!^]?+\]?+[^\]/]*)\]")


def gitignore_patterns(glob: str) -> list[str]:
    """A usable glob in plain gitignore syntax: braces expanded, and a leading `./` made an anchor."""
    return [_as_gitignore(alternative) for alternative in _alternatives(glob.strip())]


def glob_problem(glob: str) -> str | None:
    """Why a glob cannot be used, as words that follow it in a sentence; None if it can."""
    if len(glob) > MAX_GLOB_LENGTH:
        return f"is over {MAX_GLOB_LENGTH:,} characters long"
    if _UNPRINTABLE.search(glob.strip()):
        return "is malformed: it has an unprintable character"
    if not (alternatives := _alternatives(glob.strip())):
        return f"has over {MAX_ALTERNATIVES} alternatives"
    return next(filter(None, map(_alternative_problem, alternatives)), None)


def _alternative_problem(glob: str) -> str | None:
    if not glob.strip():
        return "is empty"
    if glob.startswith(("/", "~/")):
        return "is absolute: write it relative to the project, like tests/ or ./Makefile"
    if ".." in glob.split("/"):
        return "leaves the project through .."
    if glob.startswith("!"):
        return "is negated, which is not supported: list what should match"
    if flaw := _syntax_flaw(glob):
        return f"is malformed: it has {flaw}"
    return None


def _syntax_flaw(glob: str) -> str | None:
    for token in _ESCAPE_OR_CLASS.finditer(glob):
        members = token["members"] or ""
        if "[:" in members:
            return "a named class such as [:digit:], where a range such as [0-9] is needed"
        if any(low > high for low, high in re.findall("(.)-(.)", members.lstrip("!^"))):
            return f"a backwards range in {token[0]}"
    rest = _ESCAPE_OR_CLASS.sub("_", glob)
    if "\\" in rest:
        return "a backslash that escapes nothing"
    if "[" in rest:
        return "a [ that is never closed"
    if rest.count("{") != rest.count("}"):
        return "unbalanced braces"
    if any(name.count("*") > MAX_STARS_IN_A_NAME for name in rest.split("/")):
        return f"over {MAX_STARS_IN_A_NAME} stars in one name"
    return None


def _alternatives(glob: str) -> list[str]:
    """Expands `{a,b}`; none if there are too many. Braces without a comma are literal, as in bash."""
    if "{" not in glob:
        return [glob]
    import bracex  # Kept out of the feeder's start.

    try:
        # Behind a first letter, since bracex leaves out an empty alternative.
        expanded = bracex.expand("_" + glob.translate(_HIDE), keep_escapes=True, limit=MAX_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError):
        return []
    return list(dict.fromkeys(each[1:].translate(_SHOW) for each in expanded))


def _as_gitignore(glob: str) -> str:
    parts = glob.split("/")
    names = [part for part in parts if part not in ("", ".")]
    if not names:
        return "/**"
    anchor = "/" if parts[0] == "." or len(names) > 1 else ""
    return anchor + "/".join(names) + ("/" if parts[-1] in ("", ".") else "")
