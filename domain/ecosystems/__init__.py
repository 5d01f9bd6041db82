"""One module for each ecosystem. Every table of tools and their files is derived from this tuple."""

import posixpath
import re
from collections.abc import Iterable

from pi_dogged.domain.ecosystems import cmake, dotnet, go, jvm, make, node, others, php, python, ruby, rust, shell
from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, listed

ECOSYSTEMS = (
    make.JUST,
    make.MAKE,
    python.PYTHON,
    node.NODE,
    rust.RUST,
    go.GO,
    jvm.JVM,
    ruby.RUBY,
    php.PHP,
    cmake.CMAKE,
    dotnet.DOTNET,
    shell.SHELL,
    others.OTHER_LANGUAGES,
    others.ANY_LANGUAGE,
)

BY_NAME = {each.name: each for each in ECOSYSTEMS}
DEPENDENCY_FOLDERS = tuple(name for each in ECOSYSTEMS for name in listed(each.dependency_folders))
SETTINGS_FOLDERS = tuple(name for each in ECOSYSTEMS for name in listed(each.settings_folders))
OUTPUT_FOLDERS = frozenset(listed("target, build, dist, out, coverage, htmlcov, vendor"))  # If git ignores them.

_BY_SUFFIX = {f".{suffix}": each for each in ECOSYSTEMS for suffix in each.suffixes.split()}
_CACHES = frozenset(name for each in ECOSYSTEMS for name in listed(each.caches))
_CACHE_ENDINGS = tuple(name[1:] for name in _CACHES if name.startswith("*"))


def ecosystem_of(path: str) -> Ecosystem | None:
    """The one whose code this is."""
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])


def any_of(patterns: Iterable[str]) -> str:
    return "|".join(filter(None, patterns))


def is_tool_cache(name: str) -> bool:
    """Whether a file or folder of this name is a tool's by-product, which never counts."""
    return name in _CACHES or name.endswith(_CACHE_ENDINGS)


def is_build_folder(name: str, beside: Iterable[str]) -> bool:
    """Whether a tool builds into this folder, to judge by the names beside it."""
    marks = any_of(each.build_folders.get(name, "") for each in ECOSYSTEMS)
    return bool(marks) and any(re.fullmatch(marks, other) for other in beside)
