"""What the journal knows that a restore needs, and that no branch's state holds."""

from pi_dogged.domain.events.facts import RestoresLookedUp
from pi_dogged.domain.inputs.restore_request import RestoreRequest
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections import restores


def look_up_restores(journal: Journal, state: State, request: RestoreRequest) -> RestoresLookedUp:
    return restores.look_up(journal.session_records_of(state.session, restores.TAGS), state.branch.goal, request.goal)
