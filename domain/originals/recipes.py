"""The commands behind a target of make or just, read without running either."""

import re
from collections.abc import Iterable

_VARIABLE = re.compile(r"^(?:export +|override +)?([\w.-]+) *[:?+!]*= *(.*)$", re.MULTILINE)
_REFERENCE = re.compile(r"\$[({]([\w.-]+)[)}]|\{\{ *([\w-]+) *\}\}")
_RULE = re.compile(r"^@?([^\s:=#][^:=#\n]*(?:=[^:\n]*)??)::?(?![=:])(.*)((?:\n(?:[ \t]+.*|#.*|(?=\n)))*)", re.MULTILINE)
_INCLUDE = re.compile(r"^(?:-?include|import\??) +(.*)$", re.MULTILINE)
_MODULE = re.compile(r"""^mod\?? +([\w-]+)(?: +['"](.*)['"])? *(?:#.*)?$""", re.MULTILINE)
_MODULE_FILES = ("", ".just", "/mod.just", "/justfile", "/Justfile", "/.justfile")
_ALIAS = re.compile(r"^alias +([\w-]+) *:=", re.MULTILINE)
_WORKING_FOLDER = re.compile(r"""\bworking-directory *(?::=?|\() *['"]([^'"\n]*)""")
_DEEPEST = 4
_LONGEST = 1_000_000


def included(text: str) -> list[str]:
    modules = [(path or name) + end for name, path in _MODULE.findall(text) for end in _MODULE_FILES]
    return [name.strip("'\"") for line in _INCLUDE.findall(text) for name in line.split()] + modules


def working_folders(text: str) -> list[str]:
    return _WORKING_FOLDER.findall(text)


def commands(text: str, targets: Iterable[str]) -> list[str] | None:
    """One script for each rule that those targets, or else the first, lead to. None if there is no such rule."""
    text = _ALIAS.sub(r"\1:", text.replace("\\\n", " "))
    values = {"MAKE": "make"} | {name: value.strip("'\"") for name, value in _VARIABLE.findall(text)}
    for _ in range(_DEEPEST):
        if len(text) < _LONGEST:
            text = _REFERENCE.sub(lambda found: values.get(found[1] or found[2], found[0])[:1000], text)
    rules: dict[str, list[tuple[str, str]]] = {}
    for names, needs, recipe in _RULE.findall(text):
        for name in () if _VARIABLE.match(f"{names}:") else names.split():
            rules.setdefault(name, []).append((needs, recipe))
    wanted = _names(" ".join(targets)) or [name for name in rules if not name.startswith(".")][:1]
    if not (reached := [name for name in wanted if name in rules]):
        return None
    found = []
    for name in reached:
        for needs, recipe in rules[name]:
            needs, _, inline = needs.partition(";")
            reached += [each for each in _names(needs) if each in rules and each not in reached]
            found.append(re.sub(r"(?m)^\s*[@+-]*", "", f"{inline}\n{recipe}"))
    return found


def _names(words: str) -> list[str]:
    """just has `(recipe "argument")` and `module::recipe`. The recipes of all modules are taken as one set."""
    return list(dict.fromkeys(word.strip("()").rpartition("::")[2] for word in words.split()))
