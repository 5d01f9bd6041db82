"""Files that hold both what a project is and how it is checked. Only the latter goes back."""

import json
import re
from typing import Any

import tomli_w

from pi_dogged.domain.ecosystems.ecosystem import Use, listed
from pi_dogged.domain.files.versions import parse, value_at
from pi_dogged.domain.originals.roles import manifest_of

_WHOLE_TEXT = re.MULTILINE | re.DOTALL


def changed_uses(path: str, old: str, new: str) -> list[Use]:
    """Those whose settings differ. In a manifest that cannot be read, all may."""
    (manifest, language), changed = manifest_of(path), []
    for purpose, pattern in manifest.passages.items():
        was, now = ([" ".join(each.split()) for each in re.findall(pattern, text, _WHOLE_TEXT)] for text in (old, new))
        if was != [each for each in now if each in was or not re.match(manifest.new_tests, each)]:
            changed.append(purpose)
    for purpose, keys in manifest.keys.items():
        before, after = parse(path, old), parse(path, new)
        if None in (before, after) or any(value_at(before, key) != value_at(after, key) for key in listed(keys)):
            changed.append(purpose)
    return [Use(purpose, language) for purpose in changed]


def with_old_settings(path: str, old: str, new: str) -> str | None:
    """The new manifest, with the old one's settings and scripts. None if the old one will do as it is."""
    manifest, _ = manifest_of(path)
    if path.endswith(".cfg"):  # Its sections may stand in any order.
        settings = re.compile("|".join(manifest.passages.values()), _WHOLE_TEXT)
        return "\n".join([settings.sub("", new), *settings.findall(old)])
    if not manifest.keys or (before := parse(path, old)) is None or (merged := parse(path, new)) is None:
        return None
    for key in listed(",".join(manifest.keys.values())):
        _put(merged, key.split("."), value_at(before, key))
    if merged == before:
        return None
    return json.dumps(merged, indent=2) + "\n" if path.endswith(".json") else tomli_w.dumps(merged)


def _put(table: dict[str, Any], names: list[str], value: object) -> None:
    name, *rest = names
    if rest and value is not None and not isinstance(table.get(name), dict):
        table[name] = {}
    if not rest and value is None:
        table.pop(name, None)
    elif not rest:
        table[name] = value
    elif isinstance(inner := table.get(name), dict) and (inner or value is not None):
        _put(inner, rest, value)
        if not inner:
            del table[name]
