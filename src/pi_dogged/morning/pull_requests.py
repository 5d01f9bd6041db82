"""Pushing a goal's branch and opening its pull request. Each step looks first, so all can be repeated."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pi_dogged.domain.batch.results import usage_of
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.commits import pull_request
from pi_dogged.domain.events.base import Fact
from pi_dogged.domain.events.batch import GoalPublished, Usage
from pi_dogged.domain.events.facts import PullRequestOpened, PullRequestRead
from pi_dogged.domain.text.units import count
from pi_dogged.infra import locks
from pi_dogged.infra.config.home import file_name
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import DoggedError, RefusedError, printable
from pi_dogged.infra.forge.github import GitHub, Json
from pi_dogged.infra.forge.remote import Remote
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.repositories import git_in
from pi_dogged.infra.journal.lookups import goals_before
from pi_dogged.morning.choosing import Chosen
from pi_dogged.projections.outcome import outcome
from pi_dogged.runner.outcome import outcome_of
from pi_dogged.runner.supervisor import Supervised

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Published:
    session: str
    title: str
    branch: str  # On the remote.
    base: str
    status: Literal["opened", "updated", "unchanged", "merged", "closed", "pushed"]
    url: str | None = None
    file: str | None = None  # With the body, on another forge.

    @property
    def line(self) -> str:
        told = f"{self.status} {self.url}" if self.url else f"pushed {self.branch}. Its description is in {self.file}"
        return f"{self.title}: {told}"


def has_passed(goal: Chosen) -> bool:
    """And has something to show for it."""
    return bool(goal.branch and (not goal.in_batch or goal.in_batch.work))


class PullRequest:
    def __init__(self, goal: Chosen, warn: Warn) -> None:
        self._goal, self._warn, self._git = goal, warn, goal.repository.git
        if not goal.branch or not has_passed(goal):
            raise RefusedError(f'"{goal.title}" has no branch: it has not passed, or it changed nothing.')
        if not (tip := goal.repository.branches().get(goal.branch)):
            raise RefusedError(f'The branch {goal.branch} of "{goal.title}" no longer exists.')
        self._branch, self._tip = goal.branch, tip

    def body(self, stacked_on: str = "") -> str:
        own = self._own_commits
        files = self._git.records("diff-tree", "-r", "--name-only", self._start, self._tip)
        return pull_request.body(self._outcome, [text for _, text in own], [*map(printable, files)], stacked_on)

    def publish(self, after: Published | None) -> Published:
        with locks.locked(self._goal.home.root / "locks" / f"pr-{file_name(self._goal.session)}", timeout_s=600):
            return self._publish(after)

    def _publish(self, after: Published | None) -> Published:
        goal, github, pull = self._goal, self._github, self._pull
        is_stacked = after and after.status != "merged"
        base = (after.branch if is_stacked else after.base) if after else self._base()

        def done(status: Any, url: str | None = None, file: str | None = None) -> Published:
            return Published(goal.session, goal.title, self._head, base, status, url, file)

        if pull and pull["state"] != "open" and self._was_in(pull):
            return done("merged" if pull.get("merged_at") else "closed", pull["html_url"])
        body = self.body((after.url or after.branch) if after and is_stacked else "")
        has_pushed = self._push()  # After the body, which may refuse.
        title = self._own_commits[0][1].partition("\n")[0]
        if not github:
            write_atomically(file := goal.home.root / "pull-requests" / f"{file_name(goal.session)}.md", f"{body}\n")
            result = done("pushed", file=str(file))
        elif pull and pull["state"] == "open":
            old = (pull["body"] or "").replace("\r\n", "\n")
            if (new := pull_request.placed(body, old, goal.session)) != old:
                github.update_pull(pull["number"], new)
            result = done("updated" if has_pushed or new != old else "unchanged", pull["html_url"])
        else:
            pull = github.open_pull(self._head, base, title, pull_request.placed(body, "", goal.session))
            result = done("opened", pull["html_url"])
        self._record(PullRequestOpened(self._head, self._tip, result.url))
        return result

    def feedback(self) -> tuple[str, PullRequestRead] | None:
        """What is new there. Commits that others have pushed to it are taken first."""
        goal = self._goal
        if not self._github:
            raise RefusedError("--from-pr works only with a remote on GitHub.")
        if not self._pull:
            raise RefusedError(f'"{goal.title}" has no pull request. Open it: dogged pr {goal.session}')
        if self._pull["state"] != "open":
            return None
        known = {name for read in goal.recorded(PullRequestRead) for name in read.ids}
        if not (items := list(self._github.feedback(self._pull, known))):
            return None
        theirs = self._remote.tip(self._head) or self._tip
        if not commits.holds(self._git, self._tip, theirs) and not (
            commits.holds(self._git, theirs, self._tip) and goal.repository.move(self._branch, theirs, self._tip)
        ):
            raise RefusedError(self._diverged)
        text, ids = pull_request.feedback_text(items)
        return text, PullRequestRead(tuple(ids))

    @property
    def is_push_due(self) -> bool:
        """Feedback was taken, and nothing has been pushed since."""
        return isinstance(self._last_act, PullRequestRead) and bool(self._pull and self._pull["state"] == "open")

    @property
    def _last_act(self) -> Fact | None:
        acts: list[Fact] = self._goal.recorded(PullRequestOpened, PullRequestRead)
        return acts[-1] if acts else None

    def _push(self) -> bool:
        if (theirs := self._remote.tip(self._head)) and commits.holds(self._git, theirs, self._tip):
            return False
        if theirs and not commits.holds(self._git, self._tip, theirs):
            raise DoggedError(self._diverged)
        self._remote.push(self._tip, self._head)
        return True

    def _record(self, opened: PullRequestOpened) -> None:
        goal = self._goal
        if opened != self._last_act:
            goal.record(opened)
        if goal.log and goal.in_batch and goal.in_batch.published != opened:
            goal.log.observe(GoalPublished(goal.place, opened))

    def _base(self) -> str:
        """The default branch, unless the goal was begun on another of the remote's."""
        remote, start = self._remote, self._start
        if not (default := remote.default_branch):
            raise RefusedError("The remote has no default branch to merge into. Push yours first.")
        local = self._git.run("for-each-ref", "--format=%(refname:lstrip=2)", "--contains", start, "refs/heads").split()
        mine = [name for name in local if not name.startswith("dogged/")][:20]
        for name in (default, *mine):
            if (tip := remote.tip(name)) and commits.holds(self._git, tip, start):
                return name
        extra = int(self._git.run("rev-list", "--count", start, f"^{remote.tip(default)}"))
        self._warn(f"{self._branch} also holds {count(extra, 'commit')} of yours that the remote's {default} lacks.")
        return default

    @cached_property
    def _remote(self) -> Remote:
        return Remote(self._git, self._goal.batch.source.remote if self._goal.batch else None)

    @cached_property
    def _github(self) -> GitHub | None:
        return GitHub.at(*self._remote.address, self._warn) if self._remote.address else None

    @cached_property
    def _head(self) -> str:
        """As it was pushed before, though the branch has another name now. Somebody else may have used the same."""
        name = next((each.branch for each in reversed(self._goal.published)), self._branch)
        other, theirs = f"{name}-{self._goal.session[:8]}", self._remote.tip(name)
        is_other = theirs and not commits.of_session(self._git, theirs, self._goal.session)
        is_taken = theirs and is_other and not commits.holds(self._git, self._tip, theirs)
        return other if self._remote.tip(other) or is_taken else name

    @cached_property
    def _pull(self) -> Json | None:
        pulls = sorted(self._github.pulls(self._head) if self._github else [], key=lambda each: each["state"] != "open")
        is_ours = (e for e in pulls if e["state"] == "open" or pull_request.is_of(e["body"] or "", self._goal.session))
        return next(is_ours, None)

    def _was_in(self, pull: Json) -> bool:
        """Whether the branch has had nothing new since we pushed it for that."""
        return self._tip in (pull["head"]["sha"], *(each.commit for each in self._goal.published))

    @cached_property
    def _own_commits(self) -> list[tuple[str, str]]:
        """Oldest first, with their messages. If the user has reworded them all, it is the last commit."""
        own = commits.of_session(self._git, self._tip, self._goal.session) or [self._tip]
        return [(commit, printable(commits.message_of(self._git, commit))) for commit in own]

    @property
    def _start(self) -> str:
        return commits.parents_of(self._git, self._own_commits[0][0])[0]

    @property
    def _outcome(self) -> dict[str, Any]:
        """With the spend of all its runs."""
        goal, state = self._goal.in_batch, self._goal.state
        if goal and goal.work and goal.work.outcome:
            return goal.work.outcome | (_spend([*goal.usage.values()]) if goal.usage else {})
        if not state or state.status != "passed":
            raise RefusedError(f'The last change to "{self._goal.title}" has not passed. Reply to it, or drop it.')
        loops = [*goals_before(self._goal.journal, state).values(), *filter(None, [state.branch.goal])]
        return outcome(state) | _spend([*map(usage_of, loops)])

    @property
    def _diverged(self) -> str:
        return f"The remote's {self._head} has commits that {self._branch} lacks, and the other way round. Merge them."


def _spend(loops: list[Usage]) -> dict[str, float]:
    return {
        "tokens": sum(each.tokens for each in loops),
        "cost_usd": sum(each.cost for each in loops),
        "duration_s": sum(each.seconds for each in loops),
    }


@dataclass
class Publisher:
    """Publishes each goal once, and a goal that comes after another only once that one is."""

    tell: Callable[[Published], None]
    warn: Warn
    done: dict[str, Published] = field(default_factory=dict)  # By session.
    problems: int = 0
    _tried: set[str] = field(default_factory=set)

    def follow(self, goals: Callable[[], list[Chosen]], batch: Batch) -> None:
        """Under `--pr`, each goal of a running batch as it passes."""
        passed = {goal.session for goal in batch.goals if goal.status == "passed" and goal.branch}
        if batch.options.pr and (due := passed - self._tried):
            self.publish(goal for goal in goals() if goal.session in due)

    def publish(self, goals: Iterable[Chosen]) -> None:
        for goal in goals:
            if goal.session in self._tried:
                continue
            self._tried.add(goal.session)
            try:
                self.done[goal.session] = PullRequest(goal, self.warn).publish(self._before(goal))
                self.tell(self.done[goal.session])
            except DoggedError as error:
                self.problems += 1
                self.warn(f"{goal.title}: no pull request: {error}")

    def _before(self, goal: Chosen) -> Published | None:
        """The last of those that it comes after. One that changed nothing, or whose branch is gone, stands for none."""
        earlier = [goal.sibling(place) for place in goal.in_batch.planned.after] if goal.in_batch else []
        earlier.sort(key=lambda each: each.in_batch.merge_rank if each.in_batch else 0)
        self.publish(standing := [each for each in earlier if each.branch in each.repository.branches()])
        if missing := [each for each in standing if each.session not in self.done]:
            raise DoggedError(f'it comes after "{missing[0].title}", which has none.')
        if standing:
            return self.done[standing[-1].session]
        return self._before(earlier[-1]) if earlier else None


def description(goal: Chosen) -> str:
    """Its pull request's. With no branch, the model's last words stand in for a commit's message."""
    if has_passed(goal) and goal.branch in goal.repository.branches():
        return PullRequest(goal, print).body()
    if not (state := goal.state) or not state.branch.goal:
        raise RefusedError(f'"{goal.title}" has no branch, and no goal on this machine to describe.')
    ended = outcome_of(goal.journal, goal.home, Supervised(state), {})
    files = [change.path for change in ended.files or ()]
    return pull_request.body(ended.as_json(), [f"{goal.title}\n\n{ended.last_words}"], files)


def with_issue(goal: str, cwd: Path, warn: Warn, url: str | None = None) -> str:
    """The goal as it is, unless it only names an issue."""
    if not (name := pull_request.issue_named(goal)):
        return goal
    address = (name.host, name.path) if name.host and name.path else Remote(git_in(cwd), url).address
    if not (github := address and GitHub.at(*address, warn)):
        raise RefusedError(f"{goal.strip()} is not on GitHub, so its text cannot be read. Give the goal in words.")
    issue = github.issue(name.number)
    return pull_request.issue_goal(issue["title"], issue.get("body") or "", issue["html_url"])


def require_remote(cwd: Path, warn: Warn, url: str | None = None) -> None:
    """Before a night's work, what would otherwise fail after it."""
    if (address := Remote(git_in(cwd), url).address) and (github := GitHub.at(*address, warn)):
        github.pulls("dogged/none")
