"""Which tool a command calls, and whether that runs tests, from the command's words alone."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from pi_dogged.domain.ecosystems import ECOSYSTEMS
from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, Use, listed
from pi_dogged.domain.shell.commands import Pipeline, Words, is_readable, pipelines

# They judge nothing.
IDLE = frozenset(listed("echo, printf, true, false, :, exit, return, cd, pushd, popd, set, export, unset, rm"))
# They run nothing of the project's.
INERT = IDLE.union(
    listed(
        "test, [, [[, grep, egrep, rg, cat, ls, sleep, mkdir, cp, mv, touch, tee, head, tail, wc, sort, sed, awk, tr,"
        " cut, git, dirname, pwd, trap, diff, cmp, read, local, shift, wait, date, chmod, which, type, pip, pip3"
    )
)
TASK_RUNNERS = {name: (each, tasks) for each in ECOSYSTEMS for tasks in each.tasks for name in listed(tasks.programs)}
# A program, the word that it needs if any, and what it then does.
_TOOLS = [
    (*phrase.partition(" ")[::2], use)
    for each in ECOSYSTEMS
    for use, phrases in ((Use("test", each.name), each.runners), (Use("lint", each.name), each.linters))
    for phrase in listed(phrases)
]
_TEST_TASK = re.compile(r"(.*[:_-])?(\w*tests?|specs?)([:_-].*|[A-Z].*)?(?<!latest)|[a-z]+Test")
_TEST_SCRIPT = re.compile(r"(run[_-]?)?tests?(\.\w+)?|test[_-].+\.\w+|.+[._-](test|spec)\.\w+")
_BEFORE_A_PROGRAM = re.compile(r"|run|exec|env|time|nice|nohup|xvfb-run|\d[\d.]*[smh]?|\w+=.*")
_NOT_A_RUN = frozenset(listed("--version, --help, --collect-only, --co, --no-run, --listTests, --show-only"))
_INSTALLS = frozenset(listed("add, install, i, remove, uninstall, sync, require"))
_TAKES_VALUE = listed(
    "-C, -f, -u, -p, -W, -X, --with, --extra, --group, --python, --project, --directory, --package, --prefix, --dir,"
    " --cwd, --filter, --workspace, --source, --from, --env-file, --color, --manifest-path"
)


def programs(words: Words) -> Iterator[tuple[int, str]]:
    """Each word that could name a program, with its place. Those before a known one are wrappers, like `uv run`."""
    for place, (before, word) in enumerate(zip(("", *words), words[:200], strict=False)):
        if not word.startswith(("-", "+")) and before not in _TAKES_VALUE:
            yield place, posixpath.basename(word).partition("@")[0]


def uses_of(program: str, arguments: Words) -> set[Use]:
    first = next((arguments[place] for place, _ in programs(arguments)), "")
    return {
        use
        for name, word, use in _TOOLS
        if name == program and (word in ("", first) or (word.startswith("-") and word in arguments))
    }


def all_uses_of(program: str, words: Words) -> set[Use]:
    """For a program that a file merely names, among these words in any order."""
    return {use for name, word, use in _TOOLS if name == program and (not word or word in words)}


def interpreted_by(program: str) -> Ecosystem | None:
    return next((each for each in ECOSYSTEMS if each.interpreters and re.fullmatch(each.interpreters, program)), None)


def inline_script(words: Words) -> str | None:
    """What follows `sh -c`."""
    triples = zip(words, words[1:], words[2:], strict=False)
    return next((code for shell, flag, code in triples if re.fullmatch(r"\S*sh -\w*c", f"{shell} {flag}")), None)


@lru_cache(maxsize=256)  # The rules ask at every event.
def runs_tests(command: str) -> bool:
    return any(map(_has_tests, pipelines(command)))


def ends_with_tests(command: str) -> bool:
    """Its last step runs tests, and no other does: so nothing is skipped when they fail."""
    *earlier, last = pipelines(command) or ((),)
    inner = [script for stage in last if (script := inline_script(stage.words))]
    is_last = _has_tests(last) and not any(map(_has_tests, earlier))
    return is_last and is_readable(command) and all(map(ends_with_tests, inner))


def reaches_nothing(command: str) -> bool:
    """Whatever the files hold, as with `test -f done`."""
    called = {stage.words[0] for stages in pipelines(command) for stage in stages}
    return bool(called) and called <= INERT - {"diff", "cmp"}


def _has_tests(stages: Pipeline) -> bool:
    return any(is_test_call(stage.words) for stage in stages)


def is_test_call(words: Words) -> bool:
    """Whether it calls a test runner, or a task or script that is named like tests."""
    if script := inline_script(words):
        return runs_tests(script)
    before = ""
    for place, name in programs(words) if _NOT_A_RUN.isdisjoint(words) else ():
        word, rest = words[place], words[place + 1 :]
        purposes = {use.purpose for use in uses_of(name, rest)}
        is_run = interpreted_by(before) or (_BEFORE_A_PROGRAM.fullmatch(before) and "/" in word)
        is_script = is_run and _TEST_SCRIPT.fullmatch(name) and not word.endswith("/bin/test")
        if "test" in purposes or is_script or _names_a_test_task(name, rest):
            return True
        if purposes or name in INERT or name in _INSTALLS:
            return False
        before = name
    return False


def _names_a_test_task(program: str, arguments: Words) -> bool:
    if program not in TASK_RUNNERS:
        return False
    others = listed(TASK_RUNNERS[program][1].test_tasks)
    return any(_TEST_TASK.fullmatch(arguments[place]) or name in others for place, name in programs(arguments))
