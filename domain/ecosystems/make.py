"""make and just. Their tasks are read without running either."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, Project, Script, TaskRunner, Toolchain
from pi_dogged.domain.files.versions import Version

_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}
_REST = r"(?P<needs>.*)(?P<body>(?:\n(?:[ \t].*|#.*|(?=\n)))*)"
_DEFAULT = r"""(?: *= *(?:"[^"\n]*"|'[^'\n]*'|\([^\n]*?\)|[^\s:'"(]+))"""
_RULES = {
    "make": rf"(?m)^(?P<attributes>)(?P<names>[^\s:=#][^:=#\n]*)(?P<needed>)::?(?![:=]|[^;\n]*=){_REST}",
    "just": rf"(?m)^(?P<attributes>(?:\[.*\n){{0,9}}+)@?(?P<names>[\w-]+)"
    rf"(?: +(?>\*\$?\w+{_DEFAULT}?|[+$]*\w+{_DEFAULT}|(?P<needed>[+$]*\w+)))* *:(?!=){_REST}",
}
_DEFINE = r"^define +([\w.-]+).*\n((?:(?!define |endef).*\n)*+)endef"
_VARIABLE = r"(?m)^ *(?:export +|override +)?([\w.-]+) *([:?+!]*)= *(.*)$|" + _DEFINE
_REFERENCE = r"(?<!\$)\$[({](?:call )?([\w.-]+)(?:,[^()]*)?[)}]|\{\{ *([\w-]+) *\}\}"
_INCLUDE = r"(?m)^(?:[-s]?include|import\??) +(.*)$"
_MODULE = r"""(?m)^mod\?? +([\w-]+)(?: +['"](.*)['"])? *(?:#.*)?$"""
_MODULE_FILES = ("", ".just", "/mod.just", "/justfile", "/Justfile", "/.justfile")
_WORKING_FOLDER = r"""working-directory *(?::=?|\() *['"]([^'"\n]*)"""
_DEFINED_ELSEWHERE = r"\$.*|(\w+-)?test(-\w+)?"  # Any other name with no rule is a file, or an argument.
_DEEPEST_VARIABLE, _DEEPEST_RULE, _LONGEST = 6, 100, 1_000_000


class _Rule(NamedTuple):
    name: str
    needs: list[str]
    script: Script
    afterwards: list[str]  # just's `a: b && c`.
    needs_arguments: bool


_Rules = dict[str, list[_Rule]]  # By name. All patterns are under "%".
_Pairs = tuple[tuple[str, str], ...]


def _read(words: tuple[str, ...], folder: str, files: Version) -> tuple[list[str], list[Script]]:
    tool = "just" if words[0] == "just" else "make"
    pairs = list(pairwise(words))
    named = [word for flag, word in pairs if flag in ("-f", "--file", "--justfile")]
    given = tuple(word.partition("=")[::2] for word in words if re.match(r"\w+=", word))
    paths, rules = _rules(tool, named, folder, files, given)
    targets = [word for flag, word in pairs if re.fullmatch(r"[a-zA-Z][^=]*", word) and flag != "-C"]
    default = re.findall(r"(?m)^\.DEFAULT_GOAL *:?= *(\S+)", files.texts(*paths))[-1:]
    first = [name for name in rules if name[0] != "." and name != "%"][:1]
    wanted = _names(" ".join(word for word in targets if word not in named)) or default or first
    return paths, list(_scripts(wanted, rules, set(), 0))


def _scripts(names: list[str], rules: _Rules, done: set[str], depth: int) -> Iterator[Script]:
    for name in names:
        if name in done:
            continue
        done.add(name)
        matching = rules.get(name) or [r for r in rules.get("%", ()) if fnmatchcase(name, r.name.replace("%", "*"))]
        if depth > _DEEPEST_RULE or (not matching and re.fullmatch(_DEFINED_ELSEWHERE, name)):
            yield Script("$unknown", ".")
            continue
        for rule in matching:
            yield from _scripts(rule.needs, rules, done, depth + 1)
            yield rule.script._replace(decides=not depth)
            yield from _scripts(rule.afterwards, rules, done, depth + 1)


def _rules(tool: str, named: list[str], folder: str, files: Version, given: _Pairs) -> tuple[list[str], _Rules]:
    """The recipes of all of just's modules are taken as one set."""
    first = named or [name for name in _FILES[tool] if _within(folder, name) in files.paths][:1]
    folders = {path: folder for name in first if (path := _within(folder, name)) in files.paths}
    paths = list(folders)
    for path in paths:
        top, text = posixpath.dirname(path) if tool == "just" else folder, files.text(path)
        included = (name.strip("'\"") for line in re.findall(_INCLUDE, text) for name in line.split())
        modules = (
            _within(top, (file or name) + end) for name, file in re.findall(_MODULE, text) for end in _MODULE_FILES
        )
        more = {_within(top, name): folders[path] for name in included}
        for other, home in (more | {module: posixpath.dirname(module) for module in modules}).items():
            if other in files.paths and other not in folders:
                folders[other] = home
                paths.append(other)
    return paths, _parsed(tool, tuple((files.text(path), folders[path]) for path in paths), given)


@lru_cache(maxsize=16)  # A makefile may call itself for each of its targets.
def _parsed(tool: str, texts_and_folders: _Pairs, given: _Pairs) -> _Rules:
    texts = [(text.replace("\\\n", " "), folder) for text, folder in texts_and_folders]
    values, rules = _values("\n".join(text for text, _ in texts)) | dict(given), _Rules()
    for rule in (rule for text, folder in texts for rule in _parse(tool, _expanded(text, values), folder)):
        rules.setdefault("%" if "%" in rule.name else rule.name, []).append(rule)
    return rules


def _values(text: str) -> dict[str, str]:
    values = {"MAKE": "make"}
    for name, how, value, defined, lines in re.findall(_VARIABLE, text):
        value = re.sub(r"""^(['"])([^'"]*)\1$""", r"\2", value.partition(" #")[0].strip())
        if defined:
            values[defined] = lines.strip().replace("\n", "\n\t")
        elif how != "?" or name not in values:
            values[name] = f"{values.get(name, '')} {value}" if how == "+" else value
    return values


def _expanded(text: str, values: dict[str, str]) -> str:
    text = re.sub(rf"(?m){_DEFINE}|^ *(ifn?eq|ifn?def|else|endif)\b.*", "", text)
    for _ in range(_DEEPEST_VARIABLE):
        if len(text) < _LONGEST:
            text = re.sub(_REFERENCE, lambda found: values.get(found[1] or found[2], found[0])[:1000], text)
    # What is left is some value, to the shell.
    text = re.sub(r"\{\{.*?\}\}|(?<!\$)\$(?:\([\w.-]+\)|[<^])", "$unknown", text).replace("$$", "$")
    return re.sub(r"(?m)^alias +([\w-]+) *:=", r"\1:", text)


def _parse(tool: str, text: str, folder: str) -> Iterator[_Rule]:
    folder = _within(folder, *re.findall(rf"(?m)^set +{_WORKING_FOLDER}", text))
    for rule in re.finditer(_RULES[tool], text):
        needs, _, inline = rule["needs"].partition("#")[0].partition(";")
        before, _, after = needs.partition("&&")
        body = re.sub(r"(?m)^[ \t]*[@+-]*", "", inline + rule["body"])
        script = Script(body, _within(folder, *re.findall(_WORKING_FOLDER, rule["attributes"])))
        for name in rule["names"].split():
            yield _Rule(name, _names(before), script, _names(after), bool(rule["needed"]))


def _names(words: str) -> list[str]:
    """just has `(recipe "argument")` and `module::recipe`."""
    return [word.strip("()").rpartition("::")[2] for word in words.split()]


def _within(folder: str, *names: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *names))


def _find(tool: str, project: Project) -> Toolchain | None:
    paths, rules = _rules(tool, [], ".", project, ())
    own = (
        rule.name
        for rule, *_ in rules.values()
        if not rule.needs_arguments and (tool == "make" or rule.script.folder == ".")
    )
    return Toolchain(tool, tasks={name: f"{tool} {name}" for name in own}, file=paths[0]) if paths else None


MAKE = Ecosystem(
    "make",
    tasks=(TaskRunner("make, gmake", test_tasks="check", read=_read),),
    configuration={"task": r"(GNUm|M|m)akefile|[^/]*\.mk"},
    failure_lines=r"\*\*\* \S",
    cause_lines="No rule to make|missing separator",
    find=lambda project: _find("make", project),
)
JUST = Ecosystem(
    "just",
    tasks=(TaskRunner("just", read=_read),),
    configuration={"task": r"\.?[jJ]ustfile|[^/]*\.just"},
    find=lambda project: _find("just", project),
)
