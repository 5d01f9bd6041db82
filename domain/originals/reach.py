"""What a check does, and which scripts it calls: its command, followed through the original files.

A file that a check runs is either a script that judges, or the program being judged. It is taken for a script if it is
named like one. If nothing reads its output, it is also one if it is a shell script, if it asserts or calls a runner,
or if it chooses an exit code that is the check's.
"""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from pi_dogged.domain.ecosystems import ecosystem_of
from pi_dogged.domain.ecosystems.ecosystem import Use
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals import roles
from pi_dogged.domain.shell import tasks, tools
from pi_dogged.domain.shell.commands import options
from pi_dogged.domain.shell.tasks import Call

_JUDGING_NAME = re.compile(
    r"(?:^|/)(?:\.?ci|scripts?|tools|hack|checks?)/"
    r"|(?:^|[/_.-])(?:(?:run)?(?:tests?|checks?)|verify|lint|ci|smoke|grade|e2e)(?:[_.-][^/]*)?\Z"
)
_CHOOSES_EXIT = re.compile(
    r"assert|[eE]xit|raise|throw|die\b|subprocess|child_process|system\(|require\(|^import ['\"]"
)


@dataclass
class Reach:
    uses: set[Use] = field(default_factory=set)
    files: set[str] = field(default_factory=set)  # Scripts, and what is given to a tool as its settings or tests.


def reach_of(command: str, old: Version, new: Version) -> Reach:
    # A file that is named, and did not exist, goes back to not existing.
    search = _Search(old, Version({*old.paths, *new.paths}, old.text))
    search.calls(tasks.follow(command, search.files))
    # A test task that led to no runner was not followed to its end.
    if tools.runs_tests(command) and not any(use.purpose == "test" for use in search.reach.uses):
        search.reach.uses.add(Use("test"))
    return search.reach


@dataclass
class _Search:
    old: Version
    files: Version
    reach: Reach = field(default_factory=Reach)
    searched: set[str] = field(default_factory=set)

    def calls(self, calls: Iterable[Call]) -> None:
        for call in calls:
            if call.words[0] in ("diff", "cmp"):
                named = (path for word in call.words for path in tasks.find(word, call.folders, self.files))
                self.reach.files.update(filter(_is_reference, named))
            elif call.words[0] not in tools.INERT:
                self._call(call)

    def _call(self, call: Call) -> None:
        purposes, reach = {use.purpose for use in call.uses}, self.reach
        reach.uses |= call.uses
        reach.files.update(path for path in call.task_files if not roles.is_manifest(path))
        self._arguments(call, are_tests="test" in purposes)
        for path in call.unfollowed:
            self._mentions(path, call.folders)
        if call.script and (purposes - {"task"} or self._judges(call, call.script)):
            reach.files.add(call.script)
            self._mentions(call.script, call.folders, with_tools=call.inner is None and not purposes)
        if call.inner is not None and (not call.script or call.script in reach.files):
            self.calls(call.inner)
        elif call.unfollowed or purposes <= {"task"} or (call.runs_tests and "test" not in purposes):
            reach.uses.add(Use("test"))  # What cannot be followed may run any test.
            if call.task_files and call.ecosystem and not call.ecosystem.suffixes:
                reach.uses.add(Use("lint"))

    def _judges(self, call: Call, path: str) -> bool:
        text, asserts = self.old.text(path), call.ecosystem.asserts if call.ecosystem else ""
        gives_verdict = (
            call.inner is not None
            or re.search(asserts or r"^assert\b", text, re.MULTILINE)
            or (call.decides and _CHOOSES_EXIT.search(text))
        )
        return bool(_JUDGING_NAME.search(path) or (gives_verdict and not call.is_read))

    def _mentions(self, path: str, folders: tuple[str, ...], *, with_tools: bool = True) -> None:
        """The scripts and expected output that a file names. If it is not read as commands, the tools too."""
        if path in self.searched:
            return
        self.searched.add(path)
        words, folders = tasks.mentioned_words(path, self.old), (*folders, posixpath.dirname(path))
        for word in words:
            if with_tools:
                self.reach.uses |= tools.all_uses_of(word, words)
            if with_tools and word in tools.TASK_RUNNERS and tools.TASK_RUNNERS[word][1].read:
                self._follow(" ".join([word, *filter(str.isalpha, words)]), folders)
            for named in tasks.find(word.lstrip("/"), folders, self.old, ecosystem_of(path) if with_tools else None):
                if _JUDGING_NAME.search(named) and not roles.is_test(named) and named not in self.searched:
                    self._follow(f"./{named}", (".",))
                elif _is_reference(named) and not roles.language_of(named):
                    self.reach.files.add(named)

    def _follow(self, command: str, folders: tuple[str, ...]) -> None:
        self.calls(tasks.follow(command, self.files, folders, decides=False))

    def _arguments(self, call: Call, *, are_tests: bool) -> None:
        are_tests = are_tests and bool(call.ecosystem and not call.ecosystem.runners_take_source)
        for flag, word in options(call.words):
            is_loaded = bool(tasks.LOADING_FLAG.fullmatch(flag))
            for path in tasks.find(
                word.partition("::")[0], call.folders, self.files, call.ecosystem if is_loaded else None
            ):
                is_test = are_tests and path in self.old.paths and not re.search("cov|incl|related|ignore", flag)
                if (is_loaded and not roles.is_manifest(path)) or (is_test and roles.language_of(path)):
                    self.reach.files.add(path)


def _is_reference(path: str) -> bool:
    return roles.is_test(path) or bool(re.search(r"expect|golden|want", roles.name_of(path)))
