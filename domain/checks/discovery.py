"""From a project's files to the checks that it seems to have, and from trying them to those worth keeping."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from pi_dogged.domain.ecosystems import ECOSYSTEMS
from pi_dogged.domain.ecosystems.ecosystem import Kind, Project, Toolchain
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.shell import tasks, tools

# For each check, its kind and a pattern for each task that could be it, the best first.
_TASKS: dict[str, tuple[Kind, str]] = {
    "tests": ("tests", "test tests test[:-]ci test[:-]run test[:-]unit"),
    "lint": ("lint", "lint lint[:-]check check[:-]lint lint[:-]ci"),
    "format": ("lint", "(format|fmt|prettier)[:-]check check[:-](format|fmt|prettier)"),
    "types": ("types", "type-?check check[:-]types? types?[:-]check types mypy tsc"),
}
_MAY_BE_A_CHECK = re.compile(r"(?!.*(fix|watch))((check|lint|typecheck)[:_-].+|.+[:_-](check|lint)|check)")
_NOT_RUNNABLE = (126, 127)  # The shell's exit codes.
# `python -m` and make hide that behind an exit code of their own.
_LACKS_A_PROGRAM = re.compile(r"(?m)(python[\d.]*: No module named \w+|\] Error 12[67])$")


class Candidate(Struct, frozen=True):
    name: str
    kind: Kind
    command: str


class Discovery(Struct, frozen=True):
    candidates: tuple[Candidate, ...] = ()
    setup: str | None = None
    notes: tuple[str, ...] = ()
    not_found: tuple[Kind, ...] = ()

    @property
    def gaps(self) -> str:
        """As in "lint or type check"."""
        return " or ".join(kind.removesuffix("s") for kind in self.not_found) + " check" if self.not_found else ""


def discover(project: Project) -> Discovery:
    """A task of make or just stands for all of a project's languages."""
    found = [(each, toolchain) for each in ECOSYSTEMS if (toolchain := each.find(project))]
    toolchains, general = [t for _, t in found], [t for each, t in found if not each.suffixes]
    candidates: list[Candidate] = []
    for name, (kind, _) in _TASKS.items():
        offers = [(t, command) for t in toolchains if (command := next(_commands(t, name, project), None))]
        offers = [offer for offer in offers if offer[0] in general][:1] or offers
        candidates += (Candidate(f"{name}-{t.name}" if offers[1:] else name, kind, command) for t, command in offers)
    for toolchain in toolchains:
        _add_other_tasks(toolchain, candidates, project)
    kinds: list[Kind] = ["tests", "lint"]
    kinds += ["types"] if any(each.checks_types_apart for each in toolchains) else []
    return Discovery(
        tuple(candidates),
        " && ".join(toolchain.setup for toolchain in toolchains if toolchain.setup) or None,
        tuple(dict.fromkeys(note for toolchain in toolchains for note in toolchain.notes)),
        tuple(kind for kind in kinds if all(each.kind != kind for each in candidates)),
    )


def _commands(toolchain: Toolchain, check: str, project: Project) -> Iterator[str]:
    """Those that could be this check, the best first. The tasks that are passed over get a note."""
    kind, patterns = _TASKS[check]
    for name in (name for pattern in patterns.split() for name in toolchain.tasks if re.fullmatch(pattern, name)):
        if _is_usable(toolchain, name, project):
            yield toolchain.tasks[name]
    own = toolchain.commands.get(kind) if check == kind else None
    if own and not _objection(own, project):
        yield own


def _add_other_tasks(toolchain: Toolchain, candidates: list[Candidate], project: Project) -> None:
    """Those named like a check that do something new. A plain `check` comes last, since it tends to call the rest."""
    names = [name for name in toolchain.tasks if _MAY_BE_A_CHECK.fullmatch(name)]
    for name in sorted(names, key=lambda name: (name == "check", len(name))):
        done = {step.words for each in candidates for step in tasks.steps(tasks.follow(each.command, project))}
        steps = tasks.steps(tasks.follow(command := toolchain.tasks[name], project))
        new = [step for step in steps if step.words not in done]
        if not new or not _is_usable(toolchain, name, project):
            continue
        if name != "check" and not all(step.uses or step.words[0] in tools.INERT for step in new):
            toolchain.notes.append(f'Left out "{name}" in {toolchain.file}: it calls no known linter.')
            continue
        has_tests = tools.runs_tests(command) or any(step.runs_tests for step in steps)
        kind: Kind = "tests" if has_tests and all(each.kind != "tests" for each in candidates) else "lint"
        label, taken = re.sub(r"\W", "-", name), {each.name for each in candidates}
        candidates.append(Candidate(f"{label}-{toolchain.name}" if label in taken else label, kind, command))


def _is_usable(toolchain: Toolchain, task: str, project: Project) -> bool:
    if objection := _objection(toolchain.tasks[task], project):
        toolchain.notes.append(f'Left out "{task}" in {toolchain.file}: {objection}.')
    return not objection


def _objection(command: str, project: Project) -> str | None:
    calls = [call for call in tasks.walk(tasks.follow(command, project)) if call.words[0] not in tools.IDLE]
    if not tasks.steps(calls):
        return "it is a placeholder"
    if any(each.watches(call.text, project) for call in calls for each in ECOSYSTEMS):
        return "it watches for changes and never ends"
    rewrites = any(each.rewrites(call.text, project) for call in tasks.steps(calls) for each in ECOSYSTEMS)
    return "it rewrites files" if rewrites else None


def reason_to_leave_out(
    candidate: Candidate, result: Result, setup: str | None, rewritten: Sequence[str] = ()
) -> str | None:
    """Tests that fail stay, since a goal may be to mend them. An old lint error is no goal's business."""
    if rewritten:
        more = f" and {len(rewritten) - 5} more" if rewritten[5:] else ""
        return f"it rewrites files, and has just changed {', '.join(rewritten[:5])}{more}"
    if result.timed_out:
        return "it did not end within checkTimeoutMs"
    ran_tests = result.tests and result.tests.detail != "none"
    lacks_program = not (result.passed or ran_tests) and _LACKS_A_PROGRAM.search(result.excerpt)
    if result.exit_code is None or result.exit_code in _NOT_RUNNABLE or lacks_program:
        return "a program that it needs cannot be run" + (f". Try `{setup}` first" if setup else "")
    return None if result.passed or candidate.kind == "tests" else f"it already fails (exit {result.exit_code})"
