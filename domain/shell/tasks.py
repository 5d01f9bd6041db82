"""The one follower of tasks: what a command leads to, through task runners and shell scripts."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from pi_dogged.domain.ecosystems import BY_NAME, ecosystem_of
from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, Script, Use
from pi_dogged.domain.ecosystems.shell import SHELL
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.shell import tools
from pi_dogged.domain.shell.commands import Words, is_readable, options, pipelines

LOADING_FLAG = re.compile(r"-c|-r|-p|--(config[\w-]*|rcfile|require|import|loader|file|project|setup\w*|preload)")
_FOLDER_FLAGS = ("-C", "--prefix", "--dir", "--cwd", "--directory")
_VARIABLE_FOLDER = re.compile(r"^.*(?:\$\w+|[)}`])(?:/|$)")
_PASSES_ON = ("tee", "tail", "head", "cat")
_DEEPEST, _MOST_SCRIPTS = 30, 2_000


@dataclass(frozen=True)
class Call:
    """A command, and what is known of it. One with no uses, script or inner calls may do anything."""

    words: Words
    folders: tuple[str, ...] = (".",)  # Where it may run, the likeliest first.
    is_filter: bool = False  # A later stage of a pipeline.
    is_diverted: bool = False  # Its output goes into a pipe, a file or a variable.
    is_read: bool = False  # And there something may judge it.
    decides: bool = False  # Its exit code is the check's.
    ecosystem: Ecosystem | None = None
    uses: frozenset[Use] = frozenset()
    script: str | None = None  # The project's file that it runs.
    task_files: tuple[str, ...] = ()
    unfollowed: tuple[str, ...] = ()  # Files of tasks that are not read one by one. What they mention may run.
    inner: tuple["Call", ...] | None = None
    package: str | None = None  # Set on the calls of a task that runs in each package of a workspace.

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def runs_tests(self) -> bool:
        return tools.is_test_call(self.words)


def follow(command: str, files: Version, folders: tuple[str, ...] = (".",), *, decides: bool = True) -> list[Call]:
    return list(_Follower(files).script(Script(command, folders[0], decides), folders, ()))


def walk(calls: Iterable[Call]) -> Iterator[Call]:
    """These, and all that they lead to."""
    for call in calls:
        yield call
        yield from walk(call.inner or ())


def steps(calls: Iterable[Call]) -> list[Call]:
    """The commands that do the work, in order."""
    return [call for call in walk(calls) if call.inner is None and call.words[0] not in tools.IDLE]


def find(word: str, folders: Iterable[str], files: Version, module_of: Ecosystem | None = None) -> list[str]:
    """The files that a word may name. In a language, it may also name one as a module."""
    word = _VARIABLE_FOLDER.sub("", word)
    stems, suffixes = (word, word.replace(".", "/")), module_of.suffixes.split() if module_of else ()
    names = [word, *(f"{stem}.{suffix}" for stem in stems for suffix in suffixes)]
    paths = (posixpath.normpath(posixpath.join(folder, name)) for folder in folders for name in names)
    return [path for path in dict.fromkeys(paths) if path in files.paths]


def mentioned_words(path: str, files: Version) -> Words:
    return tuple(dict.fromkeys(re.findall(r"[\w./-]+", files.text(path))))


def has_later_steps(task: Call, files: Version) -> bool:
    """Whether something follows a task's tests. When they fail, it is skipped, or its own failure goes unseen."""
    for call in steps([task]):
        for words in (mentioned_words(path, files) for path in call.unfollowed):
            if any(use.purpose == "lint" for word in words for use in tools.all_uses_of(word, words)):
                return True
    return _goes_on([task])


def _goes_on(calls: Iterable[Call]) -> bool:
    line = list(_in_line(calls))
    suspects = [call for call in line if any(each.runs_tests for each in walk([call]))] or [
        call for call in line if not call.uses and call.words[0] not in tools.INERT
    ]
    packages = (package for call in line for _, package in groupby(call.inner or (), lambda each: each.package))
    return bool(suspects and suspects[0] is not line[-1]) or any(map(_goes_on, packages))


def _in_line(calls: Iterable[Call]) -> Iterator[Call]:
    """The steps that run one after another. A task in each package is one step."""
    for call in calls:
        if call.inner is not None and all(each.package is None for each in call.inner):
            yield from _in_line(call.inner)
        elif not call.is_filter and call.words[0] not in tools.IDLE:
            yield call


@dataclass
class _Follower:
    files: Version
    room: int = _MOST_SCRIPTS

    def script(self, script: Script, fallbacks: tuple[str, ...], above: tuple[str, ...]) -> Iterator[Call]:
        """`fallbacks` are the folders that a variable may stand for. `above` are the scripts that led here."""
        self.room -= 1
        if not is_readable(script.text):
            yield Call(("$unreadable",))
        found = pipelines(script.text)
        for stages in found:
            for place, command in enumerate(stages):
                flagged = (value for flag, value in options(command.words) if flag in _FOLDER_FLAGS)
                rest, unknown = _VARIABLE_FOLDER.subn("", posixpath.join(command.folder, *flagged))
                tops = (*fallbacks, script.folder) if unknown else (script.folder,)
                folders = (*(posixpath.normpath(posixpath.join(top, rest)) for top in tops), *fallbacks, ".")
                is_read = (
                    command.captured
                    or any(later.program not in _PASSES_ON for later in stages[place + 1 :])
                    or not re.search("^$|log|null", command.saved_to)
                )
                call = Call(
                    command.words,
                    tuple(dict.fromkeys(folders)),
                    is_filter=place > 0,
                    is_diverted=bool(is_read or command.saved_to or stages[place + 1 :]),
                    is_read=is_read,
                    decides=script.decides and stages is found[-1] and not is_read,
                    package=script.folder if script.is_package else None,
                )
                yield call if command.words[0] in tools.INERT else self._call(call, (*above, script.key))

    def _call(self, call: Call, above: tuple[str, ...]) -> Call:
        if code := tools.inline_script(call.words):
            return self._expanded(call, [Script(code, call.folders[0])], call.folders, above)
        interpreter = None
        for place, name in tools.programs(call.words):
            word, before, rest = call.words[place], call.words[:place], call.words[place + 1 :]
            known = tools.uses_of(name, rest)
            if name in tools.TASK_RUNNERS:
                call = self._task(call, name, rest, above, is_tool=bool(known))
                if call.inner is not None:
                    return call
            is_run = interpreter or word.startswith("./") or ("/" in word and not before) or "run" in before
            paths = find(word, call.folders, self.files, interpreter) if is_run or ecosystem_of(word) is SHELL else []
            if known:
                ecosystem, unfollowed = BY_NAME[min(known).language], call.unfollowed * (name in tools.TASK_RUNNERS)
                call = replace(call, ecosystem=ecosystem, uses=call.uses | known, unfollowed=unfollowed)
                return replace(call, script=next(iter(paths), None))
            if paths and not (before and LOADING_FLAG.fullmatch(before[-1])):
                return self._file(replace(call, script=paths[0]), paths[0], interpreter, above)
            interpreter = tools.interpreted_by(name) or interpreter
        return call

    def _task(self, call: Call, program: str, arguments: Words, above: tuple[str, ...], *, is_tool: bool) -> Call:
        ecosystem, runner = tools.TASK_RUNNERS[program]
        call = replace(call, ecosystem=ecosystem, uses=call.uses | {Use("task", ecosystem.name)})
        if not runner.read:
            named = (path for name in runner.files for path in find(name, call.folders, self.files))
            return replace(call, unfollowed=tuple(named))
        for folder in () if is_tool else call.folders:
            paths, scripts = runner.read((program, *arguments), folder, self.files)
            if paths:
                return self._expanded(replace(call, task_files=tuple(paths)), scripts, call.folders, above)
        return call

    def _file(self, call: Call, path: str, interpreter: Ecosystem | None, above: tuple[str, ...]) -> Call:
        text = self.files.text(path)
        if SHELL not in (interpreter, ecosystem_of(path)) and not re.match(r"#!.*\b(ba|z|da)?sh\b", text):
            return replace(call, ecosystem=ecosystem_of(path) or interpreter)
        scripts = [Script(text, call.folders[0])] if text else []
        return self._expanded(replace(call, ecosystem=SHELL), scripts, (posixpath.dirname(path), *call.folders), above)

    def _expanded(self, call: Call, scripts: list[Script], fallbacks: tuple[str, ...], above: tuple[str, ...]) -> Call:
        scripts = [script for script in scripts if script.key not in above]
        if not scripts or self.room < len(scripts) or len(above) > _DEEPEST:
            return call
        inner = (
            replace(each, is_diverted=each.is_diverted or call.is_diverted)
            for script in scripts
            for each in self.script(script._replace(decides=script.decides and call.decides), fallbacks, above)
        )
        return replace(call, inner=tuple(inner))
