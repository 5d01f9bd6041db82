"""Git's ignore rules as plain text, so that they can be recorded now and applied later."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Self

from pi_dogged.infra.files.disk import text_or_nothing
from pi_dogged.infra.files.globs import Patterns
from pi_dogged.infra.git.command import Git, Repository

_TRAILING_SPACE = re.compile(r"(?<!\\) *\r?$|\r$")


@dataclass
class IgnoreRules:
    """Folders and paths are relative to the repository's root. A folder ends in a slash; the root is ""."""

    cwd: str
    gitignores: dict[str, str]
    excludes: str  # The global file, then info/exclude: unlike the rest, these differ between machines.

    @classmethod
    def none(cls) -> Self:
        return cls("", {}, "")

    @classmethod
    def above(cls, cwd: Path, repository: Repository) -> Self:
        """The rules that reach `cwd` from outside it; `read` adds those within."""
        files = (_global_excludes_file(repository), repository.exclude_file)
        rules = cls("", {}, "\n".join(map(text_or_nothing, files)))
        for name in cwd.relative_to(repository.root).parts:
            rules.read(repository.root / rules.cwd, "")
            if rules.ignore(name, is_folder=True):
                return cls.none()  # A project in an ignored folder is not that repository's concern.
            rules.cwd += f"{name}/"
        return rules

    def read(self, cwd: Path, folder: str) -> str:
        """Records the .gitignore of a folder under `cwd`, and returns it."""
        file = cwd / folder / ".gitignore"
        if (text := text_or_nothing(file)) and not file.is_symlink():  # Git does not follow one either.
            self.gitignores[self.cwd + folder] = text
        return text

    def ignore(self, path: str, is_folder: bool) -> bool:
        """Whether a rule ignores this entry under `cwd`, given that none ignores a folder above it."""
        if not self.gitignores and not self.excludes:
            return False
        path = self.cwd + path
        end = len(path)
        while end >= 0:
            end = path.rfind("/", 0, end)
            text = self.gitignores.get(path[: end + 1])
            if text and (verdict := _verdict(text, path[end + 1 :], is_folder)) is not None:
                return verdict
        return bool(_verdict(self.excludes, path, is_folder))


def _verdict(text: str, path: str, is_folder: bool) -> bool | None:
    for negated, patterns in _last_rules_first(text):
        if patterns.match(path, is_folder):
            return not negated
    return None


@lru_cache(maxsize=512)
def _last_rules_first(text: str) -> list[tuple[bool, Patterns]]:
    lines = (_TRAILING_SPACE.sub("", line) for line in reversed(text.split("\n")))
    rules = (line for line in lines if line and not line.startswith("#"))
    return [
        (negated, Patterns(rule.removeprefix("!") for rule in run))
        for negated, run in groupby(rules, key=lambda rule: rule.startswith("!"))
    ]


def _global_excludes_file(repository: Repository) -> Path:
    setting = Git(repository.root).run("config", "--path", "core.excludesFile", may_find_nothing=True)
    if setting:
        return repository.root / setting.removesuffix("\n")
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
