"""Which files count as originals: those that are not ignored, and ignored ones that can alter a run."""

import os
from dataclasses import replace

import msgspec

from pi_dogged.domain.ecosystems import OUTPUT_FOLDERS, SETTINGS_FOLDERS, python
from pi_dogged.domain.files.versions import folders_of
from pi_dogged.domain.originals import roles
from pi_dogged.infra.files.ignores import IgnoreRules
from pi_dogged.infra.files.looking import Look, Policy
from pi_dogged.infra.files.pins import short_hash
from pi_dogged.infra.files.project import Project
from pi_dogged.infra.files.walk import Entry

PURPOSE = "originals"
_DEEPEST_IGNORED = 3  # Folders within an ignored one. Data sets can be vast, and runners look near the top.


class Scope(msgspec.Struct, frozen=True):
    """It is settled when a goal starts, so that no later ignore rule hides anything."""

    depth: int  # Of the session's folder, below the top of what is recorded.
    gitignores: dict[str, str] = {}
    excludes: str = ""
    also: tuple[str, ...] = ()  # Ignored, but tracked or test data. Relative to the session's folder.

    def of(self, project: Project) -> Project:
        top = (project.cwd, *project.cwd.parents)[min(self.depth, len(project.cwd.parents))]
        return project if top == project.top else replace(project, top=top, repository=None)


def first_look(project: Project) -> tuple[Scope, Look]:
    walker, (is_tracked, _), also = project.walker(), project.tracks(), []

    def takes(entry: Entry) -> bool:
        if _counts(project, entry):
            return True
        path, is_file = project.from_cwd(entry.path), entry.kind != "folder"
        # What appears there later is the tests' own output.
        is_data = is_file and (roles.in_test_folder(path) or (entry.ignored == 1 and roles.language_of(path)))
        if not (is_tracked(entry) or (is_data and not entry.made_as)):
            return False
        also.extend([path] * is_file)
        return True

    found = project.keep(walker, Policy(PURPOSE, takes, key=os.urandom(8).hex()))  # It has to see every entry.
    depth = len(project.cwd.relative_to(project.top).parts)
    return Scope(depth, walker.rules.gitignores, walker.rules.excludes, tuple(sorted(also))), found


def look(project: Project, scope: Scope) -> Look:
    files = {project.from_top(path) for path in scope.also}
    also = files | folders_of(files)

    def takes(entry: Entry) -> bool:
        return _counts(project, entry) or (entry.prefix if entry.kind == "folder" else entry.path) in also

    walker = project.walker(IgnoreRules("", scope.gitignores, scope.excludes))
    return project.keep(walker, Policy(PURPOSE, takes, short_hash(msgspec.structs.astuple(scope), 16)))


def _counts(project: Project, entry: Entry) -> bool:
    if entry.made_as:
        return python.bears_on_start_up(
            entry.path, is_folder=entry.kind == "folder", in_virtualenv=entry.made_as == "environment"
        )
    if not entry.ignored:
        return True
    if entry.kind == "folder":  # Not build output, the state of some tool, or another checkout.
        is_hidden = entry.name.startswith(".") and entry.name not in SETTINGS_FOLDERS
        is_other = is_hidden or entry.name in OUTPUT_FOLDERS or os.path.lexists(project.top / entry.path / ".git")
        is_venv = os.path.lexists(project.top / entry.path / python.VIRTUALENV_MARK)
        return entry.ignored <= _DEEPEST_IGNORED and (is_venv or not is_other)
    path = project.from_cwd(entry.path)
    if (roles.configures(path) and not python.may_be_weights(path)) or roles.shadows_a_tool(path):
        return True
    in_tests = roles.in_test_folder(path)
    return (in_tests or entry.ignored == 1) and bool(
        roles.decides_a_run(path) or (in_tests and roles.language_of(path))
    )
