"""The shape of an ecosystem: all that dogged knows of one language's tools. Every field but the name is optional.

A *list* is a string of items with commas between them. A *pattern* is a regular expression.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.test_results.line_reader import LineReader

ANY = "*"  # The name of what belongs to no one language.

Purpose = Literal["test", "lint", "task"]
Kind = Literal["tests", "lint", "types"]
InlineTest = tuple[str, tuple[str, ...]]  # Its name, and its text in parts. Parts may be added at the end.
CallRule = Callable[[str, Version], bool]  # Of a command's text, in a project.
NewFileRule = Callable[[str, Version, Version], bool]  # Of a path, the files before it was added, and those after.


class Use(NamedTuple):
    """Something that a check does, and that a file can configure."""

    purpose: Purpose
    language: str = ANY

    def meets(self, other: "Use") -> bool:
        languages = {self.language, other.language}
        return self.purpose == other.purpose and (len(languages) == 1 or (ANY in languages and self.purpose != "task"))


class Script(NamedTuple):
    """The shell code of one task."""

    text: str
    folder: str
    decides: bool = True  # It was asked for, and does not merely prepare for another.
    is_package: bool = False  # One of a workspace's, which run side by side.

    @property
    def key(self) -> str:
        return f"{self.folder}\n{self.text}"


class TaskRunner(NamedTuple):
    programs: str  # A list.
    files: tuple[str, ...] = ()  # Where its tasks are written, if it has no `read`.
    test_tasks: str = ""  # A list of those that run tests, and are not named so.
    # From a call's words and folder: the files that it reads, and the scripts that it runs, in order.
    read: Callable[[tuple[str, ...], str, Version], tuple[list[str], list[Script]]] | None = None


class Manifest(NamedTuple):
    """A file that holds both what a project is and how it is checked. Only the latter goes back."""

    names: str  # A pattern.
    keys: Mapping[Purpose, str] = {}  # In JSON or TOML: a list of dotted keys.
    passages: Mapping[Purpose, str] = {}  # In any other format: a pattern.
    new_tests: str = "(?!)"  # A pattern for the passages that only add a test.


@dataclass(frozen=True)
class Project(Version):
    """A folder in which checks are looked for, on this machine."""

    has_program: Callable[[str], bool] = lambda _: False  # On PATH.
    importable: Callable[[str, Sequence[str]], list[str]] = lambda *_: []  # Of these modules, by that interpreter.


@dataclass
class Toolchain:
    """What one ecosystem finds in a project."""

    name: str
    commands: dict[Kind, str] = field(default_factory=dict)  # For where no task serves.
    tasks: dict[str, str] = field(default_factory=dict)  # The command for each task that the project has named.
    file: str = ""  # Where those are.
    setup: str | None = None  # What a fresh checkout needs before the commands can run.
    checks_types_apart: bool = False  # No compiler does it.
    notes: list[str] = field(default_factory=list)


def _never(*_: object) -> bool:
    return False


def _nothing(*_: object) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Ecosystem:
    name: str
    suffixes: str = ""  # Of its code, with spaces between them.

    # Programs. A runner or linter is a program's name, perhaps with the subcommand or flag that it needs.
    runners: str = ""  # A list.
    linters: str = ""  # A list.
    interpreters: str = ""  # A pattern.
    tasks: tuple[TaskRunner, ...] = ()
    runners_take_source: bool = False  # A file that is given to one may be the code under test.

    # Files. These patterns match a whole name. roles.py has the conventions that all languages share.
    test_names: str = ""
    test_folders: str = ""
    configuration: Mapping[Purpose, str] = field(default_factory=dict)  # A name may have one folder before it.
    stand_ins: str = ""  # A pattern for the whole path of a new file that would be loaded in a tool's place.
    manifests: tuple[Manifest, ...] = ()
    caches: str = ""  # A list of names, or of endings after a star, that never count as a change.
    # By program: a list of the caches that it keeps outside a project, which a sandbox lets it write. One that ends in
    # a slash is made if the program or its wrapper is there.
    # None may hold settings, or programs that are on the user's PATH.
    home_caches: Mapping[str, str] = field(default_factory=dict)
    dependency_folders: str = ""  # A list.
    settings_folders: str = ""  # A list of hidden ones that hold configuration.
    build_folders: Mapping[str, str] = field(default_factory=dict)  # Each with a pattern for a file beside it.

    # Code. These patterns are searched for.
    test_definition: str = ""
    asserts: str = ""  # It makes a script one that judges.
    suppressions: str = ""  # It tells a linter to look away.
    runner_marks: str = ""  # With it, source asks whether it is being tested, or reaches into the runner.
    holds_only_tests: Callable[[str], bool] = _never  # Of a file's text, whatever its name.
    patches: NewFileRule = _never  # A test changes what others see. A wrong yes only costs one more run.
    loads_itself: NewFileRule = _never  # A helper among the tests runs without being asked for.
    inline_tests: Callable[[str], Iterable[InlineTest]] = lambda _: ()  # From the text of a source file.
    names_inline_test: Callable[[str, str, str], bool] = _never  # Of a runner's name for one, its path and its name.

    # Results. Shell code is run before a check that calls one of its programs.
    readers: tuple[type[LineReader], ...] = ()
    probe: str = ""  # Shell code that has the runner log to $DOGGED_PROBES/logs: see test_results/reports.py.
    verbose: str = ""  # Shell code that has the runner print each test, for where nothing reads that output.
    reports: Callable[[str, Version], str | None] = _nothing  # A glob of the JUnit XML that a command writes.
    stops_early: CallRule = _never  # After a failure it leaves out tests, and does not say so.
    failure_lines: str = ""  # A pattern for its own ways to name what failed. check_output/clues.py has the usual ones.
    cause_lines: str = ""  # And for those to say what is wrong.
    library_frames: str = ""  # A pattern for stack frames that are not the project's.
    temporary_names: str = ""  # A pattern for what differs in the output of every run.

    # Finding checks.
    find: Callable[[Project], Toolchain | None] = _nothing
    watches: CallRule = _never
    rewrites: CallRule = _never


def listed(items: str) -> list[str]:
    return [item.strip() for item in items.split(",") if item]


def calls_like(pattern: str) -> CallRule:
    return lambda call, _: bool(re.search(pattern, call))


def files_like(pattern: str) -> NewFileRule:
    return lambda path, _, new: bool(re.search(pattern, new.text(path), re.MULTILINE))


def up_to_its_end(token: str, text: str, start: int, ends: str) -> str:
    """An item in a language of braces, without comments, layout or trailing commas, which a formatter may change."""
    words, depth = [], 0
    for found in re.compile(rf"//[^\n]*|/\*.*?\*/|{token}|\w+|\S", re.DOTALL).finditer(text, start):
        if not (word := found[0]).startswith(("//", "/*")):
            words.append(word)
            depth += (word in "([{") - (word in ")]}")
            if depth == 0 and word in ends:
                break
    return re.sub(r", (?=[)\]}])", "", " ".join(words))
