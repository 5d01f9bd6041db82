"""The one reader of shell code: a script's commands, in the order in which they start."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

Words = tuple[str, ...]

_BASH = Language(tree_sitter_bash.language())


class Command(NamedTuple):
    words: Words  # Without quotes, redirections, and the variables that it sets.
    folder: str = "."  # Where the script's `cd` commands have led.
    captured: bool = False  # It stands in `$(…)` or `<(…)`.
    saved_to: str = ""  # The file that gets its output.

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0])


Pipeline = tuple[Command, ...]


def pipelines(script: str) -> tuple[Pipeline, ...]:
    """Of a script with a syntax error, those that can still be made out."""
    return _read(script)[0]


def is_readable(script: str) -> bool:
    return _read(script)[1]


def parse(script: str) -> Node:
    return Parser(_BASH).parse(script.encode(errors="replace")).root_node


def options(words: Words) -> Iterator[tuple[str, str]]:
    """Each word with the one before it, which may be its flag. `--flag=value` counts as two words."""
    parts = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return zip(["", *parts], parts, strict=False)


def is_variable(name: str, command: str) -> bool:
    """Whether `NAME=COMMAND` was meant as a variable in front of a command, as in `CI=true npm test`."""
    first = next((stages[0].words for stages in pipelines(command) if not stages[0].captured), ())
    if not name.isupper() or len(first) < 2 or not re.fullmatch(r"(?i)true|false|test|\d+(\.\d+)?", first[0]):
        return False
    compares = first[0] == "test" and len(first) > 2 and re.fullmatch(r"[=!]?=|-(eq|ne|[lg][te]|[no]t|ef)", first[2])
    return not (compares or first[1].startswith(("-", "!", "$")))


@lru_cache(maxsize=256)  # The rules ask at every event.
def _read(script: str) -> tuple[tuple[Pipeline, ...], bool]:
    root, reader = parse(script), _Reader(".", captured=False)
    try:
        reader.visit(root)
    except RecursionError:
        return (), False
    return tuple(map(tuple, reader.found)), not root.has_error


class _Reader:
    """It joins stages at each `|` that it passes, since the grammar nests `a && b 2>&1 | c` as bash does not."""

    def __init__(self, folder: str, *, captured: bool) -> None:
        self.found: list[list[Command]] = []
        self._folder = self._last_folder = folder
        self._captured, self._is_piped = captured, False

    def visit(self, node: Node) -> None:
        if node.type in ("command_substitution", "process_substitution"):
            inner = _Reader(self._folder, captured=True)
            for child in node.children:
                inner.visit(child)
            place = len(self.found) - self._is_piped
            self.found[place:place] = inner.found
            return
        folder = self._folder
        for child in node.children:
            if node.type == "pipeline" and child.type in ("|", "|&"):
                self._is_piped = bool(self.found)
            self.visit(child)
        match node.type:
            case "command":
                self._add(_words(node, "name") + _words(node, "argument"))
            case "test_command" | "declaration_command" | "unset_command":
                self._add(tuple(text_of(node).split()))
            case "file_redirect" if self.found and re.match(r"[1&]?>(?!&)", text_of(node)):
                self.found[-1][-1] = self.found[-1][-1]._replace(saved_to=" ".join(_words(node, "destination")))
            case "subshell":
                self._folder = folder

    def _add(self, words: Words) -> None:
        if not words:
            return
        if not self._is_piped:
            self.found.append([])
        self.found[-1].append(Command(words, self._folder, self._captured))
        self._is_piped = False
        if words[0] == "popd" or words == ("cd", "-"):
            self._folder, self._last_folder = self._last_folder, self._folder
        elif words[0] in ("cd", "pushd"):
            self._folder, self._last_folder = posixpath.join(self._folder, words[-1]), self._folder


def _words(node: Node, field: str) -> Words:
    return tuple(_unquoted(text_of(child)) for child in node.children_by_field_name(field))


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
