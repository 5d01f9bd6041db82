"""The baseline in progress, and how far the evidence for a passing gauntlet run has come.

None → Gathering → Reviewing → Assessed
           └──────────────────────┘
"""

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.events.evidence import Assessment


class BaselineRun(Struct, frozen=True):
    checks: tuple[str, ...]
    since: float  # When a check last began.
    results: dict[str, Result] = {}
    finished: bool = False


class Gathering(Struct, frozen=True, tag=True):
    found: f.EditsFound
    originals_since: float | None = None  # When the run with the originals began.
    originals: f.OriginalsRunFinished | None = None
    new_tests_since: float | None = None  # When the run of the new tests on the old source began.
    new_tests: f.NewTestsRunFinished | None = None

    @property
    def runs_originals(self) -> bool:
        return self.originals_since is not None and self.originals is None

    @property
    def runs_new_tests(self) -> bool:
        return self.new_tests_since is not None and self.new_tests is None

    @property
    def is_running(self) -> bool:
        return self.runs_originals or self.runs_new_tests


class Reviewing(Struct, frozen=True, tag=True):
    gathered: Gathering
    request: d.ReviewRequested
    earlier: tuple[f.ReviewAnswered, ...] = ()  # The unusable answers so far.
    tried: tuple[str, ...] = ()  # The models asked since the last wait.
    looked: tuple[int, ...] = ()  # The tokens of each request in which it looked at the files.
    answer: f.ReviewAnswered | None = None
    failure: d.ErrorClassified | None = None
    waited: bool = False


class Assessed(Struct, frozen=True, tag=True):
    assessment: Assessment


EvidenceStage = Gathering | Reviewing | Assessed
