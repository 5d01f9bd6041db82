"""The extras and dependency groups that hold a check's tools, and that are installed only on request."""

import re
import shlex
from collections.abc import Collection, Mapping
from typing import Any

from pi_dogged.domain.discovery.project import PYTHON_TOOLS

Manifest = Mapping[str, Any]


def extras(manifest: Manifest) -> list[str]:
    return _holding_tools(_table(manifest, "project.optional-dependencies") or _table(manifest, "tool.poetry.extras"))


def uv_options(manifest: Manifest) -> str:
    groups, usual = _table(manifest, "dependency-groups"), _table(manifest, "tool.uv").get("default-groups", ["dev"])
    wanted = _holding_tools(groups, given=_with_included(groups, usual)) if isinstance(usual, list) else []
    return _options("--extra", extras(manifest)) + _options("--group", wanted)


def poetry_options(manifest: Manifest) -> str:
    own = _table(manifest, "tool.poetry.group")
    groups = {
        name: (own.get(name), packages) for name, packages in (own | _table(manifest, "dependency-groups")).items()
    }
    optional = [name for name, group in own.items() if isinstance(group, dict) and group.get("optional")]
    wanted = _holding_tools(groups, given=[name for name in groups if name not in optional])
    return _options("--extras", extras(manifest)) + _options("--with", wanted)


def _holding_tools(sets: Mapping[str, object], given: Collection[str] = ()) -> list[str]:
    """For each tool that the given sets lack, the first that names it. All at once might conflict."""
    holders = (
        [name for name, packages in sets.items() if re.search(rf"'{tool}\b", str(packages))] for tool in PYTHON_TOOLS
    )
    return list(dict.fromkeys(names[0] for names in holders if names and not any(name in given for name in names)))


def _with_included(groups: Mapping[str, object], names: list[object]) -> list[str]:
    found = list(map(str, names))
    for name in found:
        found += [
            each for each in re.findall(r"'include-group': '([^']*)'", str(groups.get(name))) if each not in found
        ]
    return found


def _options(flag: str, names: list[str]) -> str:
    return "".join(f" {flag} {shlex.quote(name)}" for name in names)


def _table(manifest: object, key: str) -> dict[str, Any]:
    for name in key.split("."):
        manifest = manifest.get(name) if isinstance(manifest, dict) else None
    return manifest if isinstance(manifest, dict) else {}
