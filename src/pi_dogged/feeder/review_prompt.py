"""Putting the reviewer's prompt together, from the state, the files and Pi's conversation."""

from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.outputs.replies import ReviewPrompt
from pi_dogged.domain.rules.review import open_request, said_since_start
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text import for_reviewer
from pi_dogged.feeder import wire
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.originals import api as originals


def review_prompt(home: Home, state: State, conversation: wire.Reviewing) -> ReviewPrompt | None:
    """None if that review is no longer wanted."""
    goal, stage = state.live_goal, open_request(state)
    if not (goal and goal.evidence and stage and stage.request.id == conversation.id):
        return None
    store, base, diffs = goal.id, goal.evidence.originals, {}
    if (inherited := goal.evidence.inherited) and stage.gathered.found.still_inherited:
        store, base = inherited.store, inherited.originals  # The doubted edits are from before this goal.
    with suppress(DoggedError):  # A doubt says so already.
        diffs = originals.diff(Path(state.host.cwd), home, home.store(store), base) if base else {}
    said = said_since_start(goal, [(message.time, message.text) for message in conversation.user_said])
    text = for_reviewer.prompt(
        state, goal, stage, user_said=said, last_words=conversation.last_words, diffs=diffs, window=conversation.window
    )
    return ReviewPrompt(for_reviewer.SYSTEM, text)
