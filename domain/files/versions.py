"""The files at one moment, as the rules see them."""

import json
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Version:
    paths: Collection[str]
    text: Callable[[str], str]  # Empty for a file that is absent or binary. See `as_text`.
    links: Mapping[str, str] = field(default_factory=dict)  # A symlink → the path that it leads to.

    def has(self, *paths: str) -> bool:
        return any(path in self.paths for path in paths)

    def texts(self, *paths: str) -> str:
        return "\n".join(map(self.text, paths))

    def table(self, path: str, key: str = "") -> dict[str, Any]:
        """What a JSON or TOML file holds under a dotted key. Empty if that is no table."""
        found = value_at(parse(path, self.text(path)), key)
        return found if isinstance(found, dict) else {}


def parse(path: str, text: str) -> dict[str, Any] | None:
    """A JSON or TOML file. None if it is broken."""
    try:
        found = json.loads(text or "{}") if path.endswith(".json") else tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def value_at(table: object, key: str) -> object:
    for name in filter(None, key.split(".")):
        table = table.get(name) if isinstance(table, dict) else None
    return table


def as_text(data: bytes) -> str:
    """With no BOM and no CRLF."""
    return "" if b"\0" in data[:8000] else data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder above these, each with a slash at its end."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and f"{path}/" not in found:
            found.add(f"{path}/")
    return found
