"""What a check does, and which scripts it calls: its command, followed through the original files.

A file that a check runs is either a script that judges, or the program being judged. It is taken for a script if it is
named like one. If nothing reads its output, it is also one if it is a shell script, if it asserts or calls a runner,
or if it chooses an exit code that is the check's.
"""

import posixpath
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import pairwise

from pi_dogged.domain.config.shell_commands import Words, pipelines, program
from pi_dogged.domain.config.test_commands import runs_tests
from pi_dogged.domain.originals import manifests, recipes, roles, tools
from pi_dogged.domain.originals.roles import Use
from pi_dogged.domain.originals.versions import Version

_JUDGING_NAME = re.compile(
    r"(?:^|/)(?:\.?ci|scripts?|tools|hack|checks?)/"
    r"|(?:^|[/_.-])(?:(?:run)?(?:tests?|checks?)|verify|lint|ci|smoke|grade|e2e|gradlew|mvnw)(?:[_.-][^/]*)?\Z"
)
_ASSERTS = re.compile(
    r"""^assert\b|['"](node:)?(assert|test)(/strict)?['"]\)?;?$|\b(pytest|unittest)\b""", re.MULTILINE
)
_CHOOSES_EXIT = re.compile(
    r"assert|[eE]xit|raise|throw|die\b|subprocess|child_process|system\(|require\(|^import ['\"]"
)
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*|node|tsx|ts-node|ruby|perl|php|deno|bun")
_LOADING_FLAG = re.compile(r"-c|-r|-p|--(config[\w-]*|rcfile|require|import|loader|file|project|setup\w*|preload)")
_FOLDER_FLAGS = ("cd", "pushd", "-C", "--prefix", "--dir", "--cwd", "--directory")
_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{")
_VARIABLE_FOLDER = re.compile(r"^.*(?:\$\w+|[)}])/")
_IN_WORKSPACES = re.compile(r"-(ws?|r|F|-workspaces?|-recursive|-filter)|workspaces?|recursive")
_RECIPE_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}


@dataclass
class Reach:
    uses: set[Use] = field(default_factory=set)
    files: set[str] = field(default_factory=set)  # Scripts, and what is given to a tool as its settings or tests.


def reach_of(command: str, old: Version, new: Version) -> Reach:
    follower = _Follower(old, new)
    follower.shell(command, decides=True)
    # A test task that led to no runner was not followed to its end.
    if runs_tests(command) and not any(use.purpose == "test" for use in follower.reach.uses):
        follower.reach.uses.add(Use("test"))
    return follower.reach


def reaches_nothing(command: str) -> bool:
    """Whatever the files hold, as with `test -f done`."""
    programs = {program(words) for stages in pipelines(command) for words in stages}
    return bool(programs) and programs <= set(tools.INERT) - {"diff", "cmp"} and "`" not in command


@dataclass
class _Follower:
    old: Version
    new: Version
    reach: Reach = field(default_factory=Reach)
    folders: list[str] = field(default_factory=lambda: ["."])  # Wherever it may be by now.
    seen: set[object] = field(default_factory=set)

    def shell(self, script: str, *, decides: bool) -> None:
        script = re.sub(r"(?m)(^|\s)#.*$", "", script.replace("\\\n", " "))
        if not self._is_first((script, decides, len(self.folders))):
            return
        found = pipelines(script) or [each for line in script.splitlines() for each in pipelines(line)]
        if not pipelines(script) and script.strip():
            self.reach.uses.add(Use("test"))  # What cannot be read may do anything.
        for number, stages in enumerate(found, 1):
            for place, words in enumerate(stages, 1):
                is_read = any(program(later) not in ("tee", "tail", "head", "cat") for later in stages[place:])
                is_read = is_read or any(a == ">" and not re.search("log|null", b) for a, b in pairwise(words))
                is_read = is_read or (number > 1 and found[number - 2][-1][-1].endswith("$"))
                self._command(words, is_read=is_read, decides=decides and number == len(found) and not is_read)

    def _command(self, words: Words, *, is_read: bool, decides: bool) -> None:
        while words and (words[0] in _KEYWORDS or re.match(r"\w+=", words[0])):
            words = words[1:]
        words = tuple(part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word]))
        for flag, value in pairwise(words):
            if flag in _FOLDER_FLAGS:
                self._enter(posixpath.join(self.folders[-1], value))
        if program(words) in ("diff", "cmp"):
            self.reach.files.update(path for word in words for path in self._find(word) if _is_reference(path))
        if not words or program(words) in tools.INERT:
            return
        # Whatever comes before the first known word is a wrapper, such as `uv run` or `timeout 60`.
        for place, word in enumerate(words):
            if self._call(word, words[place + 1 :], words[:place], is_read=is_read, decides=decides):
                return
        self.reach.uses.add(Use("test"))

    def _call(self, word: str, rest: Words, before: Words, *, is_read: bool, decides: bool) -> bool:
        name, uses = roles.name_of(word), self.reach.uses
        if known := tools.uses_of(name, rest):
            uses |= known
            self._arguments(rest, are_tests=any(use.purpose == "test" for use in known))
            self.reach.files.update(self._find(word) if "/" in word else ())
        if name in tools.TASK_FILES and not any(tools.uses_of(each, rest) for each in rest):
            uses |= {Use("task"), Use("test")}
            for path in (path for file in tools.TASK_FILES[name] for path in self._find(file)):
                self._mentions(path)
        elif name in tools.PACKAGE_MANAGERS:  # bun is a runner as well.
            return self._package_scripts(name, rest, decides) or bool(known)
        elif known:
            pass
        elif name in _RECIPE_FILES:
            self._recipes(name, rest, decides)
        elif name in tools.SHELLS and rest[1:] and re.fullmatch(r"-\w*c", rest[0]):
            self.shell(rest[1], decides=decides)
        else:
            runners = [
                each for each in map(roles.name_of, before) if each in tools.SHELLS or _INTERPRETER.fullmatch(each)
            ]
            is_run = runners or ("/" in word and not before) or roles.language_of(word) == "shell" or "run" in before
            paths = self._find(word, as_module=bool(runners)) if is_run or word.startswith("./") else []
            for path in paths:
                self._script(path, by_shell=bool(tools.SHELLS & {*runners}), is_read=is_read, decides=decides)
            if before and _LOADING_FLAG.fullmatch(before[-1]):
                self.reach.files.update(paths)
                return False
            self._arguments(rest if paths else (), are_tests=False)
            return bool(paths)
        return True

    def _script(self, path: str, *, by_shell: bool, is_read: bool, decides: bool) -> None:
        text = self.old.text(path)
        is_shell = by_shell or roles.language_of(path) == "shell" or bool(re.match(r"#!.*\b(ba|z|da)?sh\b", text))
        gives_verdict = is_shell or _ASSERTS.search(text) or (decides and _CHOOSES_EXIT.search(text))
        judges = _JUDGING_NAME.search(path) or (text and gives_verdict and not is_read)
        if judges:
            self.reach.files.add(path)
        if judges and is_shell and text:
            self._enter(posixpath.dirname(path))
            self.shell(text, decides=decides)
        else:
            self.reach.uses.add(Use("test"))
        if judges:
            self._mentions(path, with_tools=not is_shell)

    def _mentions(self, path: str, *, with_tools: bool = True) -> None:
        """For a file that is not read as commands: the tools, scripts and expected output that it names."""
        if not self._is_first(path):
            return
        self._enter(posixpath.dirname(path))
        words = tuple(dict.fromkeys(re.findall(r"[\w./-]+", self.old.text(path))))
        for word in words:
            if with_tools:
                self.reach.uses |= tools.uses_of(word, words)
            if with_tools and word in (*_RECIPE_FILES, "npm", "pnpm", "yarn"):
                self._command((word, *(each for each in words if each.isalpha())), is_read=False, decides=False)
            for named in self._find(word.lstrip("/"), as_module=with_tools):
                if named in self.old.paths and _JUDGING_NAME.search(named) and not roles.is_test(named):
                    self._script(named, by_shell=False, is_read=False, decides=False)
                elif named in self.old.paths and _is_reference(named) and not roles.language_of(named):
                    self.reach.files.add(named)

    def _arguments(self, words: Words, *, are_tests: bool) -> None:
        has_doctests = any("doctest" in word for word in words)
        for flag, word in zip(("", *words), words, strict=False):
            is_loaded = bool(_LOADING_FLAG.fullmatch(flag))
            for path in self._find(word.partition("::")[0], as_module=is_loaded):
                is_test = are_tests and path in self.old.paths and not has_doctests and _is_only_named(path, flag)
                if (is_loaded and not roles.is_manifest(path)) or is_test:
                    self.reach.files.add(path)

    def _recipes(self, tool: str, words: Words, decides: bool) -> None:
        self.reach.uses.add(Use("make") if tool == "make" else Use("just"))
        flags = dict(zip(words[1:], words, strict=False))
        named = [word for word in words if flags.get(word) in ("-f", "--file", "--justfile")]
        paths = [path for name in named or _RECIPE_FILES[tool] for path in self._find(name)]
        for path in paths:
            for folder in (".", *recipes.working_folders(self.old.text(path))) if tool == "just" else ():
                self._enter(posixpath.join(posixpath.dirname(path), folder))
            paths += [p for name in recipes.included(self.old.text(path)) for p in self._find(name) if p not in paths]
        self.reach.files.update(paths)
        targets = [w for w in words if re.fullmatch(r"[a-zA-Z][^=]*", w) and w not in named and flags.get(w) != "-C"]
        scripts = recipes.commands("\n".join(map(self.old.text, paths)), targets)
        if scripts is None:
            self.reach.uses |= {Use("test"), Use("lint")}
        for number, script in enumerate(scripts or ()):
            self.shell(script, decides=decides and number == 0)

    def _package_scripts(self, tool: str, words: Words, decides: bool) -> bool:
        self.reach.uses.add(Use("npm"))
        wanted = ["test" if word == "t" else word for word in words if not word.startswith("-")]
        everywhere = tool in tools.WORKSPACE_RUNNERS or any(map(_IN_WORKSPACES.fullmatch, words))
        paths = [path for up in ("", "../", "../../") for path in self._find(f"{up}package.json")]
        paths += [path for path in self.old.paths if path.endswith("/package.json")] if everywhere else []
        found = False
        for path in paths:
            scripts = (manifests.parse(path, self.old.text(path)) or {}).get("scripts")
            for name, script in scripts.items() if isinstance(scripts, dict) else ():
                if any(fnmatchcase(name, f"{hook}{each}") for each in wanted for hook in ("", "pre", "post")):
                    found = True
                    self._enter(posixpath.dirname(path))
                    self.shell(str(script), decides=decides and name in wanted and not name.startswith("build"))
        return found

    def _find(self, word: str, *, as_module: bool = False) -> list[str]:
        word = _VARIABLE_FOLDER.sub("", word)
        module = word.replace(".", "/")
        names = [word, f"{module}.py", f"{word}.js", f"{word}.mjs", f"{word}.ts"] if as_module else [word]
        paths = (posixpath.normpath(posixpath.join(folder, name)) for folder in self.folders for name in names)
        return [path for path in dict.fromkeys(paths) if path in self.old.paths or path in self.new.paths]

    def _enter(self, folder: str) -> None:
        folder = posixpath.normpath(folder)
        if folder not in self.folders and len(self.folders) < 50:  # A script that calls itself may go ever deeper.
            self.folders.append(folder)

    def _is_first(self, key: object) -> bool:
        is_new = key not in self.seen
        self.seen.add(key)
        return is_new


def _is_reference(path: str) -> bool:
    return roles.is_test(path) or bool(re.search(r"expect|golden|want", roles.name_of(path)))


def _is_only_named(path: str, flag: str) -> bool:
    """A test given to a runner by name. Python, Go and Rust files may hold the code under test as well."""
    return roles.language_of(path) in ("js", "shell", "ruby", "php") and not re.search("cov|incl|related|ignore", flag)
