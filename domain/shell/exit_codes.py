"""Making `pytest | tail` fail when pytest does.

The shell gives a pipeline the exit code of its last stage. Here the stages at its end that only pass text along are
seen through, and the one before them counts too. A stage that judges, such as `grep -q`, still has the last word.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pi_dogged.domain.shell.commands import parse, pipelines, text_of
from pi_dogged.domain.shell.tools import runs_tests

# fmt: off
_PASS_ALONG = frozenset({
    "tail", "head", "tee", "cat", "less", "more", "sed", "awk", "cut", "tr", "sort", "uniq", "nl", "tac", "fold",
    "column", "ts",
})
# fmt: on
_FILTERS = frozenset({"grep", "egrep", "fgrep", "rg"})
# 141 is SIGPIPE, as in `yes | head`, which is no failure.
_PRELUDE = 'dogged_status() { case $1 in 0 | 141) return "$2" ;; *) return "$1" ;; esac; }; '


def with_honest_pipelines(command: str) -> str:
    """A command that sees to its pipelines itself stays as it is, and so does a pipeline that cannot be read."""
    if "|" not in command or re.search("pipefail|PIPESTATUS", command):
        return command
    insertions = [each for stages, end in _pipelines(parse(command)) for each in _insertions(stages, end)]
    code = command.encode(errors="replace")
    for place, text in sorted(insertions, key=lambda each: each[0])[::-1]:
        code = code[:place] + text.encode() + code[place:]
    return _PRELUDE + code.decode() if insertions else command


def _insertions(stages: list[Node], end: int) -> Iterator[tuple[int, str]]:
    real = len(stages) - 1
    while real and _passes_along(stages[real], is_last=real == len(stages) - 1):
        real -= 1
    if real == len(stages) - 1:
        return
    yield stages[0].start_byte, "{ "
    for stage in stages[real + 1 :]:
        if text_of(stage).split()[0] == "head" and runs_tests(text_of(stages[real])):  # Or it would cut them short.
            yield from ((stage.start_byte, "{ "), (stage.end_byte, "; cat >/dev/null; }"))
    yield end, f'; dogged_status "${{PIPESTATUS[{real}]}}" "$?"; }}'


def _passes_along(stage: Node, *, is_last: bool) -> bool:
    found = pipelines(text_of(stage)) if stage.type in ("command", "redirected_statement") else ()
    if len(commands := [each for stages in found for each in stages if not each.captured]) != 1:
        return False
    program, arguments = commands[0].program, " ".join(commands[0].words[1:])
    if program in _FILTERS:  # Unless it is last, nobody hears its verdict.
        return not re.search(r"(^| )-(-quiet|\w*q)", arguments) and (not is_last or arguments.startswith("-v"))
    return program in _PASS_ALONG and not (program == "awk" and "exit" in arguments)


def _pipelines(root: Node) -> Iterator[tuple[list[Node], int]]:
    """Each one's stages, and where it ends. What `$(…)` runs has no say in the check's exit code."""
    pending, seen = [root], set[int]()
    while pending:
        node = pending.pop()
        if node.type == "pipeline" and not node.has_error and (stages := _stages(node))[0].start_byte not in seen:
            seen.add(stages[0].start_byte)
            yield stages, _end(node)
        if node.type not in ("command_substitution", "process_substitution", "ERROR"):
            pending += node.children


def _stages(node: Node) -> list[Node]:
    """As bash sees them. The grammar nests `a && b 2>&1 | c` otherwise, and puts `| c` inside a here-document."""
    parts = [child for child in node.named_children if child.type != "comment"]
    match node.type:
        case "pipeline":
            owner = node.parent.parent if node.parent and node.parent.type == "heredoc_redirect" else None
            before = _stages(owner.children[0]) if owner else []
            return [*before, *(stage for part in parts for stage in _stages(part))]
        case "list" | "negated_command":
            return _stages(parts[-1])
        case "redirected_statement" if parts[0].type in ("pipeline", "list", "negated_command"):
            return _stages(parts[0])
    return [node]


def _end(node: Node) -> int:
    """With the redirections of its last stage, which the grammar gives to the whole."""
    end = node.end_byte
    while node.parent and node.parent.type == "list" and node.parent.end_byte == end:
        node = node.parent
    while node.next_sibling and node.next_sibling.type == "file_redirect":
        node = node.next_sibling
    return node.end_byte
