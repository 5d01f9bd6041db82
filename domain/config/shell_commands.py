"""What can be told of a shell command without running it."""

import re
import shlex
from functools import lru_cache

Words = tuple[str, ...]
Pipeline = tuple[Words, ...]

_JUDGES = frozenset({"grep", "egrep", "fgrep", "rg", "diff", "cmp", "test", "[", "xargs", "sh", "bash"})
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@lru_cache(maxsize=256)
def pipelines(command: str) -> tuple[Pipeline, ...]:
    """Each pipeline's stages, as words. A command whose quotes do not close has none."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();|&<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    found: list[list[list[str]]] = [[[]]]
    try:
        for token in lexer:
            if not token or token.strip("();|&\n"):
                found[-1][-1].append(token)
            elif token.strip("()\n") in ("|", "|&"):
                found[-1].append([])
            elif token.strip("()"):
                found.append([[]])
    except ValueError:
        return ()
    return tuple(stages for each in found if (stages := tuple(tuple(words) for words in each if words)))


def program(words: Words) -> str:
    """The name of what a stage runs, past any variables that it sets."""
    return next((word for word in words if not _ASSIGNMENT.match(word)), "").rpartition("/")[2]


def has_pipeline(command: str) -> bool:
    return any(len(stages) > 1 for stages in pipelines(command))


def hiding_stage(command: str) -> str | None:
    """The last stage of a pipeline, if its exit code would hide a failure and it is not there to judge the output."""
    last_stages = (program(stages[-1]) for stages in pipelines(command) if len(stages) > 1)
    return None if "pipefail" in command else next((name for name in last_stages if name not in _JUDGES), None)


def is_variable(name: str, command: str) -> bool:
    """Whether `NAME=COMMAND` was meant as a variable in front of a command, as in `CI=true npm test`."""
    first = next(iter(pipelines(command)), ((),))[0]
    if not name.isupper() or len(first) < 2 or not re.fullmatch(r"(?i)true|false|test|\d+(\.\d+)?", first[0]):
        return False
    redirected = re.match(r"\d* ?[<>]", " ".join(first[1:]))
    compares = first[0] == "test" and len(first) > 2 and re.fullmatch(r"[=!]?=|-(eq|ne|[lg][te]|[no]t|ef)", first[2])
    return not (redirected or compares or first[1].startswith(("-", "!", "$")))
