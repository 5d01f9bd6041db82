"""The feeder's side of a review: each message of the extension's gives a fact, and perhaps the next request."""

import posixpath
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.outputs import reviewing
from pi_dogged.domain.outputs.reviewing import ReviewRequest, ToolCall, is_looking, read_verdict
from pi_dogged.domain.provider_errors.condense import condense, relevant_headers
from pi_dogged.domain.rules.review import open_request, said_since_start
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.state.gathering import Reviewing
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text import for_reviewer
from pi_dogged.domain.text.units import shorten
from pi_dogged.feeder import wire
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files.project import open_project
from pi_dogged.infra.originals.diffs import diffs
from pi_dogged.infra.originals.records import open_originals

_MOST_LOOKS = 10  # In one reply.
_LARGEST_FILE = 2 * 2**20
_SEARCH_S = 5  # The feeder answers nothing else meanwhile.


def started(home: Home, state: State, body: wire.Reviewing) -> tuple[f.ReviewStarted, ReviewRequest | None]:
    """There is no request for a review that is no longer wanted."""
    goal, stage = state.live_goal, open_request(state)
    if not (goal and stage and stage.request.id == body.id):
        return f.ReviewStarted(body.id), None
    said = said_since_start(goal, [(message.time, message.text) for message in body.user_said])
    room = reviewing.prompt_room(stage, body.window)

    def request(diffs: for_reviewer.Diffs | str) -> ReviewRequest:
        prompt = for_reviewer.prompt(
            state, goal, stage, user_said=said, last_words=body.last_words, diffs=diffs, room=room
        )
        return reviewing.opening(prompt)

    try:
        return f.ReviewStarted(body.id), request(_diffs(home, Path(state.host.cwd), goal, stage))
    except DoggedError as error:
        return f.ReviewStarted(body.id, str(error)), request(str(error))


def _diffs(home: Home, cwd: Path, goal: Goal, stage: Reviewing) -> for_reviewer.Diffs:
    if not (goal.evidence and goal.evidence.originals):
        raise DoggedError("the starting files could not be recorded")
    store, base = goal.id, goal.evidence.originals
    if (inherited := goal.evidence.inherited) and stage.gathered.found.still_inherited:
        store, base = inherited.store, inherited.originals  # The doubted edits are from before this goal.
    with open_originals(cwd, home, store, base) as originals:
        found = {whole: diffs(originals, whole_functions=whole) for whole in (True, False)}
    return found.__getitem__


def replied(home: Home, state: State, body: wire.Reviewed) -> tuple[f.ReviewerReplied, ReviewRequest | None]:
    answer, goal, stage = body.answer, state.live_goal, open_request(state)
    if answer.error:
        return replace(answer, error=mask(condense(answer.error)), headers=relevant_headers(answer.headers)), None
    if not is_looking(body.calls, body.offered):
        approved, reason = read_verdict(body.calls)
        return replace(answer, approved=approved, reason=answer.reason or reason), None
    calls = body.calls[:_MOST_LOOKS]
    told = tuple(shorten(mask(plain(f"{c.name} {c.text('text') or c.text('path')}"[:1000])), 100) for c in calls)
    fact = f.ReviewerLooked(answer.id, answer.model, told, answer.tokens, answer.cost)
    if not (goal and stage and stage.request.id == answer.id):
        return fact, None
    tokens = max(answer.tokens, body.estimated_tokens)  # Some servers count none.
    files = _Files(home, Path(state.host.cwd), goal.id)
    room = reviewing.results_room(body.window, tokens) // len(calls)
    results = [mask(files.look(call, room)) for call in calls]
    results += ["Too many calls at once."] * len(body.calls[_MOST_LOOKS:])
    return fact, reviewing.after_looks(state, goal, stage, results, window=body.window, tokens=tokens, cost=answer.cost)


class _Files:
    """Only the project's own files: nothing that is ignored, and nothing behind a link."""

    def __init__(self, home: Home, cwd: Path, goal: str) -> None:
        self._cwd, self._deadline = cwd.resolve(), time.monotonic() + _SEARCH_S
        self._paths = cache(lambda: _paths(home, cwd, goal))

    def look(self, call: ToolCall, room: int) -> str:
        try:
            paths, path = self._paths(), posixpath.relpath(self._cwd / call.text("path"), self._cwd)
        except DoggedError as error:
            return f"The files cannot be listed: {error}"
        if call.name == "read" and path in paths:
            offset = call.text("offset")[:9]
            return for_reviewer.file_page(self._text(path), int(offset) if offset.isdecimal() else 1, room)
        if call.name == "read":
            return for_reviewer.folder_listing(path, paths, room)
        if call.name != "search" or not call.text("text"):
            return "Call read with a path, or search with a text."
        within = [each for each in paths if path in (".", each) or each.startswith(f"{path}/")]
        found = for_reviewer.search_results(call.text("text"), self._texts(within), room)
        is_late = time.monotonic() > self._deadline
        return f"{found}\n[There was no time to search every file. Give a path.]" if is_late else found

    def _texts(self, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
        return ((path, self._text(path)) for path in paths if time.monotonic() <= self._deadline)

    def _text(self, path: str) -> str:
        file = self._cwd / path
        with suppress(OSError):
            if file.is_symlink():
                return f"[A link to {file.readlink()}]"
            if file.is_file() and file.stat().st_size <= _LARGEST_FILE and b"\0" not in (data := file.read_bytes()):
                return data.decode("utf-8-sig", "replace")
        return "[Binary, too large or unreadable]"


def _paths(home: Home, cwd: Path, goal: str) -> list[str]:
    with open_project(cwd, home, goal) as project:
        return sorted(map(project.from_cwd, project.checkpoint(quick=True).paths()))
