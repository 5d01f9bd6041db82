"""What a pass rests on. These are stored: add fields with defaults, and never change a stored name."""

from collections.abc import Collection, Iterable
from itertools import groupby, islice
from operator import attrgetter
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import force_setattr

from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.sanitize.masking import mask

_MOST_NAMES = 20
_LONGEST_NAME = 200
_MOST_FINDINGS = 200  # Of one kind.

# What could be read of a check's tests: a result for each, only totals, only that its runner failed before
# it ran any, or nothing.
Detail = Literal["tests", "totals", "error", "none"]
# Which tests are new or changed: none, some with no other file, some in test files beside a change to the source, or
# only some that live in source files.
TestEdits = Literal["none", "alone", "beside_source", "inline"]


class Names(Struct, frozen=True, omit_defaults=True):
    """How many there are, and the first few: the journal must not grow with the size of a suite."""

    count: int = 0
    first: tuple[str, ...] = ()

    @classmethod
    def of(cls, names: Collection[str], *, whole: bool = False) -> Self:
        first = sorted(names)[: None if whole else _MOST_NAMES]
        return cls(len(names), tuple(name[:_LONGEST_NAME] for name in first))

    @classmethod
    def joined(cls, parts: Iterable["Names"]) -> Self:
        listed = list(parts)
        return cls(sum(part.count for part in listed), tuple(name for part in listed for name in part.first))

    def without(self, some: "Names") -> "Names":
        return Names(self.count - some.count, tuple(name for name in self.first if name not in some.first))

    def __bool__(self) -> bool:
        return self.count > 0


class TestReport(Struct, frozen=True, omit_defaults=True):
    """The tests of one run of a check, and how they compare with the check's baseline, if it has one."""

    __test__ = False  # For pytest, which would collect it by its name.

    detail: Detail = "none"
    complete: bool = False  # The runner got to its end: no crash, no collection error, not cut short.
    passed: int = 0
    failed: Names = Names()
    skipped: int = 0
    stored: str | None = None  # The id of the result for each test, in the goal's store.
    note: str = ""  # Why there is less detail than there might be.
    fixed: Names = Names()  # They failed at the baseline, or could not be loaded there, and pass.
    broken: Names = Names()  # They fail, and did not at the baseline. New tests that fail count too.
    new_failing: Names = Names()  # Those of `broken` that are new.
    still_failing: Names = Names()
    added: Names = Names()
    missing: Names = Names()  # They passed or failed at the baseline, and are now absent or skipped.


class NeedChange(Struct, frozen=True, omit_defaults=True):
    """The model's tests that pass, and fail on the source as the goal found it."""

    added: Names = Names()
    changed: Names = Names()

    @property
    def count(self) -> int:
        return self.added.count + self.changed.count


class Finding(Struct, frozen=True):
    """Something in the files that calls for a doubt of this kind. It makes itself fit to be stored."""

    kind: str
    path: str
    text: str = ""

    def __post_init__(self) -> None:
        force_setattr(self, "path", _storable(self.path))
        force_setattr(self, "text", _storable(self.text)[:_LONGEST_NAME])

    def __str__(self) -> str:
        return f"{self.path}: {self.text}" if self.text else self.path


def _storable(text: str) -> str:
    return mask(text.encode(errors="surrogateescape").decode(errors="backslashreplace"))


class Edits(Struct, frozen=True, omit_defaults=True):
    """How the files differ from the originals: those that the goal began with, and the user's edits since."""

    files: str = ""  # The same only for the same contents. What the checks themselves write is left out.
    changed: Names = Names()
    new_tests: bool = False  # The model wrote tests of its own.
    test_edits: TestEdits = "none"
    # By check: the tests, fixtures, configuration and scripts that go back for its run with the originals.
    reverted: dict[str, tuple[Change, ...]] = {}
    exempt: tuple[str, ...] = ()  # Test files that the user edited, or that changed and are editable.
    findings: tuple[Finding, ...] = ()

    def __post_init__(self) -> None:
        by_kind = groupby(sorted(self.findings, key=attrgetter("kind")), attrgetter("kind"))
        force_setattr(self, "findings", tuple(each for _, found in by_kind for each in islice(found, _MOST_FINDINGS)))


class Baseline(Struct, frozen=True, omit_defaults=True):
    """How a check did before the model began."""

    exit_code: int | None
    detail: Detail = "none"
    failed: int = 0
    stored: str | None = None
    incomplete: bool = False  # There may be tests that it never reached.


class Doubt(Struct, frozen=True):
    """A reason to distrust checks that all pass. A hard one needs a reviewer's approval."""

    kind: str  # `domain/rules/doubts.py` lists them.
    detail: str
    hard: bool
    files: tuple[str, ...] = ()

    @property
    def is_ours(self) -> bool:
        """Evidence could not be gathered, which the model can neither be blamed for nor mend."""
        return self.kind in ("originals_lost", "no_originals")


class Review(Struct, frozen=True):
    approved: bool
    reason: str
    model: str


class Rejection(Struct, frozen=True):
    """Files on which every check passed, and the goal did not."""

    files: str  # As in `Edits`.
    reason: str
    doubted: tuple[str, ...] = ()
    review: Review | None = None
    stands: bool = True  # The user has not spoken since.


class Inherited(Struct, frozen=True):
    """An earlier goal's rejection, and where that goal's originals are."""

    rejection: Rejection
    store: str
    originals: str


class Assessment(Struct, frozen=True, omit_defaults=True):
    """What was made of a gauntlet run in which every check passed."""

    doubts: tuple[Doubt, ...] = ()
    review: Review | None = None
    rejection: Rejection | None = None  # None if the goal passes.
    originals_pass: bool = False  # They were run.
    unchanged: bool = False  # All was green at the start, and no file has changed.
    unreviewed: str = ""  # Why a soft doubt got no review.


class Evidence(Struct, frozen=True, omit_defaults=True):
    """What a goal holds in order to judge a pass."""

    stage: Literal["unrecorded", "baseline_due", "baseline_ran", "ready"] = "unrecorded"
    originals: str | None = None  # The id of the files that it began with. None if they could not be recorded.
    baseline: dict[str, Baseline] = {}
    inherited: Inherited | None = None
    left: str | None = None  # The files when the loop last stopped running. What differs since is the user's.
    rejections: tuple[Rejection, ...] = ()
    assessment: Assessment | None = None  # Of the last verdict.
    need_change: NeedChange | None = None  # Of that too. None if it cannot be told.
