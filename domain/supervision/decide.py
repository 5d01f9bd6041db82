"""The runner's decider: from the loop's state and what is seen of Pi, the next step.

Pi                                   step
-----------------------------------  ------------------------------------------
has exited                           Restart, GiveUp, or Finish if the loop is over
ignores an interruption or a request Replace
has been silent for too long         Interrupt, or GiveUp
anything else                        Wait, or Finish if the loop is over
"""

from msgspec import Struct

from pi_dogged.domain.decide import next_deadline
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.rules import assessing
from pi_dogged.domain.state.gathering import Gathering
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.status import activity
from pi_dogged.domain.text.units import duration

DEATHS_WITHOUT_PROGRESS = 6


INTERRUPTIONS_WITHOUT_VERDICT = 50
ABORT_TIMEOUT_S = 5
SUSPEND_S = 1
START_TIMEOUT_S = 60  # At the least: a short `--stall` is about the model and its tools.


def is_progress(event: Event) -> bool:
    """A bare reply is none: a check that kills Pi would come after one each time."""
    worked = isinstance(event, f.TurnEnded) and event.completed and event.tool_calls > 0
    return worked or isinstance(event, d.GauntletJudged | d.ContinuationSent)


class Setbacks(Struct, frozen=True):
    deaths: int = 0  # Since the last progress.
    interruptions: int = 0  # Crashes and stalls since a gauntlet run was judged: a harmless tool call can part them.

    def after(self, event: Event) -> "Setbacks":
        if isinstance(event, d.GauntletJudged):
            return Setbacks()
        if isinstance(event, d.WorkInterrupted):
            return replace(self, interruptions=self.interruptions + 1)
        return replace(self, deaths=0) if is_progress(event) else self

    def after_death(self) -> "Setbacks":
        return replace(self, deaths=self.deaths + 1)

    @property
    def reason_to_give_up(self) -> str | None:
        """Asked at an interruption, which is journaled only if the work goes on."""
        if self.deaths >= DEATHS_WITHOUT_PROGRESS:
            return f"Pi died {self.deaths} times with no progress"
        if self.interruptions + 1 >= INTERRUPTIONS_WITHOUT_VERDICT:
            return f"The work was interrupted {self.interruptions + 1} times without reaching the checks"
        return None

    @property
    def restart_delay_s(self) -> float:
        return max(0.25 * 2.0 ** (self.deaths - 1), min(self.interruptions / 4, 4))


class Progress(Struct, frozen=True):
    """Of the whole run, across restarts."""

    begun: bool = False  # This runner has set the loop going, so whatever ends it stands.
    pi_has_started: bool = False
    setbacks: Setbacks = Setbacks()
    last_look: float = 0
    awake_since: float = 0

    def looked(self, now: float) -> "Progress":
        """The runner looks many times a second. If it could not, Pi could not work either."""
        return replace(self, last_look=now, awake_since=now if now - self.last_look > SUSPEND_S else self.awake_since)

    def after(self, event: Event) -> "Progress":
        begun = self.begun or isinstance(event, d.GoalStarted | d.GoalResumed | d.WorkInterrupted)
        return replace(self, begun=begun, setbacks=self.setbacks.after(event))


class Watching(Struct, frozen=True):
    last_activity: float


class Requesting(Struct, frozen=True):
    """A response to the runner is due."""

    last_activity: float


class Interrupting(Struct, frozen=True):
    since: float
    silence: str


class Exited(Struct, frozen=True):
    cause: str
    code: int  # Negative for a signal.
    fate: str
    last_words: str = ""


PiStatus = Watching | Requesting | Interrupting | Exited


class Wait(Struct, frozen=True):
    pass


class Finish(Struct, frozen=True):
    pass


class Interrupt(Struct, frozen=True):
    silence: str

    @property
    def explanation(self) -> str:
        return f"{self.silence}, so that was aborted"


class Replace(Struct, frozen=True):
    cause: str


class Restart(Struct, frozen=True):
    delay_s: float
    interruption: str


class GiveUp(Struct, frozen=True):
    reason: str


Step = Wait | Finish | Interrupt | Replace | Restart | GiveUp


def next_step(state: State, progress: Progress, pi: PiStatus, now: float, stall_s: float) -> Step:
    awake = progress.awake_since  # Silence counts only from then.
    match pi:
        case Exited():
            return _after_exit(state, progress, pi)
        case Requesting():
            timeout = max(stall_s, ABORT_TIMEOUT_S if progress.pi_has_started else START_TIMEOUT_S)
            is_overdue = now - max(pi.last_activity, awake) > timeout
            return Replace("Pi stopped answering, and was replaced") if is_overdue else Wait()
        case _ if not state.live_goal:
            return Finish()
        case Interrupting() if now - max(pi.since, awake) > ABORT_TIMEOUT_S:
            return Replace(f"{pi.silence}, and Pi had to be replaced")
        case Watching() if now >= stall_time(state, max(pi.last_activity, awake), stall_s, awake):
            silence = f"nothing happened for {duration(stall_s)} while {activity(state)}"
            reason = progress.setbacks.reason_to_give_up
            return GiveUp(f"{reason}. The last time, {silence}.") if reason else Interrupt(silence)
    return Wait()


def _after_exit(state: State, progress: Progress, pi: Exited) -> Step:
    if progress.begun and not state.live_goal:
        return Finish()
    setbacks = progress.setbacks.after_death()
    would_not_start = not progress.pi_has_started and pi.code >= 0
    if reason := "Pi would not start" if would_not_start else setbacks.reason_to_give_up:
        return GiveUp(f"{reason}. {pi.fate}.\n{pi.last_words}".strip())
    return Restart(setbacks.restart_delay_s, pi.cause)


def stall_time(state: State, last_activity: float, stall_s: float, awake_since: float = 0) -> float:
    """A check or a wait excuses silence, but only for as long as it can last: the feeder may be stuck too."""
    excuses = [last_activity]
    if state.wait or (state.gauntlet and state.gauntlet.waiting):
        excuses.append(next_deadline(state) or 0)
    limits = {check.name: check.timeout_ms or state.settings.check_timeout_ms for check in state.branch.checks}
    if baseline := state.active_baseline:
        excuses.append(max(baseline.since, awake_since) + max(limits.values(), default=0) / 1000)
    if run := state.active_gauntlet:
        if isinstance(stage := run.evidence, Gathering) and (began := stage.new_tests_since or stage.originals_since):
            # With the runs that prove that the copy was read.
            longest = sum(limits[check.name] * (check.retries + 1) * 3 for check in state.branch.checks) / 1000
            excuses.append(max(began, awake_since) + longest)
        if assessing.commit_is_due(state, run):
            excuses.append(last_activity + 3 * sum(limits.values()) / 1000)
        excuses += (max(since, awake_since) + limits[name] / 1000 for name, since in run.running.items())
    return max(excuses) + stall_s
