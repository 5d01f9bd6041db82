"""Whether a shell command calls a test runner or a test task."""

import re
from functools import lru_cache
from itertools import dropwhile

from pi_dogged.domain.config.shell_commands import Pipeline, Words, pipelines

_RUNNER = re.compile(
    r"pytest(-3)?|py\.test|unittest|doctest|nose2|tox|nox|jest|vitest|_?mocha|ava|tape?|jasmine|uvu"
    r"|gotestsum|cargo-nextest|ctest|rspec|phpunit|bats|prove"
)
# These run the command that follows their own words and options.
_WRAPPER = re.compile(
    r"env|time|timeout|nice|nohup|exec|xvfb-run|stdbuf|cross-env|dotenv|c8|nyc|npx|bunx|uvx|coverage"
    r"|uv|poetry|pipenv|pdm|pipx|hatch|pixi|conda|bundle|rustup|if|then|do|\{"
)
_WRAPPER_WORD = re.compile(r"run|exec|dlx|tool|x|stable|nightly|\d[\d.]*[smh]?|[A-Za-z_]\w*=.*")
_TASK_RUNNER = re.compile(
    r"npm|pnpm|yarn|bun|deno|g?make|just|task|rake|poe|invoke|turbo|nx|lerna|mvnw?|gradlew?|sbt|bazel|meson|ninja"
    r"|hatch|pdm|pixi|composer"
)
_HAS_TEST_COMMAND = re.compile(
    r"go|cargo|dotnet|mix|swift|dart|flutter|zig|stack|cabal|rails|playwright|ng|react-scripts|manage\.py|django-admin"
)
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*|node|tsx|(ba|z|da)?sh")
_TASK = re.compile(r"(.*[:_-])?(tests?|unittests?|pytest)([:_-].*|[A-Z].*)?|[a-z]+Test")
_OTHER_TASKS = {"npm": "t", "make": "check", "mvn": "verify", "mvnw": "verify", "gradle": "check", "gradlew": "check"}
_SCRIPT = re.compile(r"(run[_-]?)?tests?(\.\w+)?|test[_-].+\.\w+|.+[._-](test|spec)\.\w+")
_NOT_A_RUN = frozenset({"--version", "--help", "--collect-only", "--co", "--no-run", "--listTests"})
_MANAGES_PACKAGES = frozenset({"add", "install", "i", "remove", "uninstall", "pip", "sync"})
_TAKES_VALUE = frozenset(
    {"-C", "-f", "-u", "-p", "-W", "-X", "--with", "--extra", "--group", "--python", "--project", "--directory"}
    | {"--package", "--prefix", "--dir", "--cwd", "--filter", "--workspace", "--source", "--from", "--env-file"}
)


@lru_cache(maxsize=256)  # The rules ask at every event.
def runs_tests(command: str) -> bool:
    return any(map(_has_tests, pipelines(command)))


def ends_with_tests(command: str) -> bool:
    """Its last step runs tests, and no other does: so nothing is skipped when they fail."""
    *earlier, last = pipelines(command) or ((),)
    inner = [script for words in last if (script := _inline_script(words))]
    return _has_tests(last) and not any(map(_has_tests, earlier)) and all(map(ends_with_tests, inner))


def _has_tests(stages: Pipeline) -> bool:
    return any(_is_test_call(words) for words in stages if _NOT_A_RUN.isdisjoint(words))


def _inline_script(words: Words) -> str | None:
    """What follows `sh -c`."""
    triples = zip(words, words[1:], words[2:], strict=False)
    return next((code for shell, flag, code in triples if re.fullmatch(r"\S*sh -\w*c", f"{shell} {flag}")), None)


def _is_test_call(words: Words) -> bool:
    if script := _inline_script(words):
        return runs_tests(script)
    words = tuple(dropwhile(_WRAPPER_WORD.fullmatch, words))[:100]
    if not words:
        return False
    name, rest = words[0].rpartition("/")[2].partition("@")[0], _operands(words[1:])
    if _RUNNER.fullmatch(name):
        return True
    if _MANAGES_PACKAGES.intersection(rest[:1]) and not name.startswith(("mvn", "make")):
        return False
    if _HAS_TEST_COMMAND.fullmatch(name):
        return next((word for word in rest if word[:1] != "+"), "") in ("test", "nextest", "t")
    if _TASK_RUNNER.fullmatch(name):
        return any(_TASK.fullmatch(word) or word == _OTHER_TASKS.get(name) for word in rest) or _is_test_call(rest)
    if _INTERPRETER.fullmatch(name):
        return "--test" in words or bool(rest and _SCRIPT.fullmatch(rest[0])) or _is_test_call(rest)
    if _WRAPPER.fullmatch(name):
        inner = next(dropwhile(_WRAPPER_WORD.fullmatch, rest), None)
        return inner is not None and _is_test_call(words[words.index(inner, 1) :])
    # By its path, since a bare `test` is the shell's own.
    return "/" in words[0] and "bin/test" not in words[0] and bool(_SCRIPT.fullmatch(name))


def _operands(words: Words) -> Words:
    pairs = zip(("", *words), words, strict=False)
    return tuple(word for before, word in pairs if not word.startswith("-") and before not in _TAKES_VALUE)
