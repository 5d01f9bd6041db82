"""A branch's state from its Pi entries alone: ours without their journal, or pi-gauntlet's."""

from collections.abc import Iterable
from zlib import crc32

import msgspec
from msgspec import Struct

from pi_dogged.domain.events.branch import Branch, Check, Goal, GoalStatus, Result
from pi_dogged.domain.pi_session import state_entry
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.structs import replace

GAUNTLET_ENTRY_TYPE = "gauntlet-state"
ENTRY_TYPES = (state_entry.ENTRY_TYPE, GAUNTLET_ENTRY_TYPE)
_EXCERPT_LENGTH = 2000


class CustomEntry(Struct, frozen=True):
    """A `custom` entry of one of `ENTRY_TYPES`."""

    type: str
    data: object = None


class _GauntletCheck(Struct, frozen=True):
    name: str
    command: str


class _GauntletResult(Struct, frozen=True):
    code: int | None = None
    output: str = ""


class _GauntletState(Struct, frozen=True):
    checks: tuple[_GauntletCheck, ...]
    active: bool = False
    iteration: int = 0
    results: dict[str, _GauntletResult] = {}
    goal: str | None = None


class UnreadableEntryError(ValueError):
    pass


def as_state_entry(custom: CustomEntry) -> state_entry.StateEntry:
    version = custom.data.get("format") if isinstance(custom.data, dict) else None
    if isinstance(version, int) and version > state_entry.FORMAT:
        raise UnreadableEntryError(f"it has format {version}, from a newer pi-dogged")
    try:
        return msgspec.convert(custom.data, state_entry.StateEntry)
    except msgspec.ValidationError as error:
        raise UnreadableEntryError(str(error)) from None


def apply_entry(before: Branch, custom: CustomEntry) -> Branch:
    if custom.type == state_entry.ENTRY_TYPE:
        return state_entry.apply_entry(before, as_state_entry(custom))
    try:
        return _from_gauntlet(before, msgspec.convert(custom.data, _GauntletState))
    except msgspec.ValidationError as error:
        raise UnreadableEntryError(str(error)) from None


def branch_from_entries(customs: Iterable[CustomEntry]) -> tuple[Branch, str | None]:
    """Also says if the last entry could not be read, which leaves the state an older one."""
    branch, problem = Branch(), None
    for custom in customs:
        try:
            branch, problem = apply_entry(branch, custom), None
        except UnreadableEntryError as error:
            problem = f'This session\'s last "{custom.type}" entry cannot be read ({error}). Look over /goal status.'
    return branch, problem


def _from_gauntlet(before: Branch, entry: _GauntletState) -> Branch:
    checks = tuple({check.name: Check(check.name, check.command) for check in entry.checks}.values())
    results = {
        check.name: Result(check.name, check.command, found.code, found.code is None, excerpt=_excerpt(found.output))
        for check in checks
        if (found := entry.results.get(check.name))
    }
    if not entry.goal:
        return Branch(True, checks, results=results)
    earlier = before.goal if before.goal and before.goal.text == entry.goal else None
    green = bool(checks) and all(check.name in results and results[check.name].passed for check in checks)
    status, reason = _status(entry, earlier, green)
    goal_id = f"adopted-{crc32(entry.goal.encode()):08x}"
    goal = earlier if earlier and entry.iteration >= earlier.iteration else Goal(goal_id, entry.goal)
    checked = bool(earlier and earlier.status == "running")
    goal = replace(goal, status=status, reason=reason, iteration=entry.iteration, checked=checked)
    return Branch(True, checks, results=results, goal=goal)


def _excerpt(output: str) -> str:
    return mask(plain(output[-4 * _EXCERPT_LENGTH :]))[-_EXCERPT_LENGTH:].rstrip()


def _status(entry: _GauntletState, earlier: Goal | None, green: bool) -> tuple[GoalStatus, str]:
    """pi-gauntlet records only whether its loop is active, so the ending is read from what changed.

    It keeps old results when a goal starts, and writes new ones in an entry of their own. So green
    results are a pass only if an entry came between the start and the end.
    """
    if entry.active:
        return "running", "" if earlier and earlier.status == "running" else "started under pi-gauntlet"
    if earlier and earlier.status != "running":
        return earlier.status, earlier.reason
    if green and (not earlier or earlier.checked):
        return "passed", "under pi-gauntlet"
    if entry.iteration > (earlier.iteration if earlier else 0):
        return "exhausted", "pi-gauntlet gave up"
    return "stopped", "under pi-gauntlet"
