"""The files at one moment, as the rules see them."""

import json
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Version:
    paths: Collection[str]
    text: Callable[[str], str]  # Empty for a file that is absent or binary. It has no BOM and no CR.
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
