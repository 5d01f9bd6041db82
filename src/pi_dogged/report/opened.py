"""What a page cuts short, the reader of a live page can open. The address names those parts."""

from collections.abc import Mapping
from urllib.parse import urlencode


class Opened:
    """With no query, it is that of a file, in which nothing can be opened."""

    def __init__(self, query: Mapping[str, str] | None = None) -> None:
        self.can = query is not None
        self._rest = {"at": query["at"]} if query and "at" in query else {}
        self._keys = (query or {}).get("open", "").split()

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def link(self, key: str) -> str:
        return "?" + urlencode(self._rest | {"open": " ".join([*self._keys, key])})


NOTHING = Opened()
