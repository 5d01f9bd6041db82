"""The way from stored text to a reader. Every page, terminal line and JSON line takes one of these."""

import re
from functools import lru_cache

from pi_dogged.domain.sanitize.masking import MASK, mask
from pi_dogged.domain.sanitize.plain import plain, spelled

_SHORT = 400
_COLOURS = r"(?:\x1b\[[\d;]*m)*"
# A hunk may show only some lines of a private key, so they are known by their own shape too. Hex digits are a hash.
_LINE_OF_KEY = rf"(?m)^({_COLOURS}[-+ ]{_COLOURS})(?![0-9a-fA-F]+\b)[A-Za-z0-9+/]{{60,}}={{0,2}}(?=$|\r|\x1b)"


def shown(text: str) -> str:
    """With no secret and no control character. Apply it before any cut, since half a key is not known for one."""
    return _shown_short(text) if len(text) <= _SHORT else _shown(text)


def _shown(text: str) -> str:
    """Taking control characters out can both make a key and join one to a word, so it is looked for on both sides."""
    masked = mask(text)
    return masked if (visible := plain(masked)) == masked else mask(visible)


def shown_value(value: object) -> object:
    """Decoded JSON with every string masked, keys too. It needs no schema, so it serves unknown events as well."""
    match value:
        case str():
            return _mask_short(value) if len(value) <= _SHORT else mask(value)
        case list() | tuple():
            return [shown_value(item) for item in value]
        case dict():
            return {shown_value(key): shown_value(item) for key, item in value.items()}
    return value


def masked_diff(patch: str) -> str:
    return re.sub(_LINE_OF_KEY, rf"\1{MASK}", mask(patch))


def shown_diff(patch: str) -> str:
    """A reviewer has to see what a file holds, so control characters are spelled out, but for the ends of lines."""
    return spelled(masked_diff(patch).replace("\r\n", "\n"))


def shown_path(path: str) -> str:
    return spelled(mask(path)).replace("\n", r"\n").replace("\t", r"\t")


# Field names, tags and models come by the thousand.
_shown_short, _mask_short = lru_cache(maxsize=20_000)(_shown), lru_cache(maxsize=10_000)(mask)
