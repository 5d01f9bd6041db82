"""An error text without its wrapping: escapes, markup, and the place where its status is written."""

import re

_ESCAPE = r"\\++(?:u([0-9a-fA-F]{4})|([nrt]))?"
_PAGE = r"(?i)<(?:!doctype html|html|head|body|title|h1)\b"
# The title keeps its tags, so that a stripped page is still known as a page.
_MARKUP = r"(?is)<(script|style|svg)\b.*?(?:</\1>|\Z)|<(?!/?title>)[a-z/!][^<>]*+>"
_ENTITY = r"&#?\w{1,8};"

_CODE = r"([45]\d\d)(?!\w|[.,-]\d| ?(?:ms|seconds|tokens|bytes|requests)\b)"
_STATUS_FORMS = (
    rf"^\W{{0,3}}(?:[a-z .-]{{1,40}}: ?)?{_CODE}",
    rf"(?:error|failed|request) ?[(\[]{_CODE}[)\]]",
    rf"(?:http(?:/[\d.]{{1,3}})?|status|code|error|returned|responded with)[\"']?[ :=]{{1,3}}[\"']?{_CODE}",
    rf"\b{_CODE}:? (?:bad (?:request|gateway)|unauthori|payment req|forbidden|not found|too many|status code"
    r"|internal server|service (?:temporarily )?unav|gateway time|(?:request entity|payload) too)",
    rf"<title>[^<]{{0,80}}?\b{_CODE}",
)


def plain(text: str) -> str:
    """The text on one line, however many times it was quoted as JSON on its way."""
    return " ".join(re.sub(_ESCAPE, _unescape, without_markup(text)).replace("’", "'").split())


def without_markup(text: str) -> str:
    """What a person would see of an HTML page. Any other text is returned as it is."""
    if not re.search(_PAGE, text):
        return text
    return " ".join(re.sub(_ENTITY, _character, re.sub(_MARKUP, " ", text)).split())


def stated_status(line: str) -> int | None:
    """The HTTP error status that a plain text gives for itself; never a count or part of an id."""
    for form in _STATUS_FORMS:
        if found := re.search(form, line, re.IGNORECASE):
            return int(found[1])
    return None


def _character(entity: re.Match[str]) -> str:
    import html  # Its table of entities is large, and few errors are pages.

    return html.unescape(entity[0])


def _unescape(escape: re.Match[str]) -> str:
    code, blank = escape.groups()
    if code:
        character = chr(int(code, 16))
        return character if character.isprintable() else " "
    return " " if blank else ""
