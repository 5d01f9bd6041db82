"""What `dogged say`, `pause` and `stop` share."""

import os
import socket
import sys
from pathlib import Path

from pi_dogged.cli.journal_access import find_batch, find_live_session, open_journal
from pi_dogged.cli.output import BadInput, emit, say
from pi_dogged.domain.events.batch import ID_PREFIX
from pi_dogged.domain.events.facts import SteeringAction
from pi_dogged.domain.text.units import shorten
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.steering.sending import SteeringRefusedError, live_loop, steer
from pi_dogged.infra.team.access import find_team
from pi_dogged.infra.team.errors import VARIABLE


def send(name: str | None, action: SteeringAction, text: str = "", *, as_json: bool) -> None:
    try:
        try:
            session, acknowledgement = _send_here(name, action, text)
        except BadInput as not_here:
            if not os.environ.get(VARIABLE) or not (sent := _send_to_team(name, action, text)):
                raise not_here from None
            session, acknowledgement = sent
    except SteeringRefusedError as error:
        raise BadInput(str(error)) from None
    if as_json:
        emit({"session": session, "action": action, "acknowledged": True})
    else:
        say(f"{session}: {acknowledgement}")


def _send_here(name: str | None, action: SteeringAction, text: str) -> tuple[str, str]:
    home = Home.find()
    with open_journal() as journal:
        if batch := find_batch(journal, name):
            from pi_dogged.infra.batches.finding import is_coordinated
            from pi_dogged.infra.batches.log import JournalStreams
            from pi_dogged.infra.batches.relay import halt

            if not (is_coordinated(home, batch.id) or (batch.is_held and action == "stop")):
                raise SteeringRefusedError(f"{batch.id} is not running.")
            return batch.id, halt(JournalStreams(journal), batch.id, action, _origin(""))
        session = find_live_session(journal, name)
        if not live_loop(home, journal, session):
            raise BadInput(f"No loop is live in session {session}.")
        return session, steer(home, journal, session, action, _origin(session), text)


def _send_to_team(name: str | None, action: SteeringAction, text: str) -> tuple[str, str] | None:
    """None if no worker has such a goal. With no name, it is one of a batch that was started in this folder."""
    from pi_dogged.infra.batches import finding, relay

    origin, here = f"{_origin('')} on {socket.gethostname()}", Path.cwd()
    with open_journal(team=True) as mirror:
        from pi_dogged.infra.team.line import Line  # It needs the `postgres` extra, which the pull has just found.

        line, batches = Line(find_team(Home.find()).address), finding.unfinished_batches(mirror)
    ours = {receipt.id for receipt in finding.receipts(Home.find()) if here.is_relative_to(receipt.cwd)}
    batches = [batch for batch in batches if batch.source.remote and (name or batch.id in ours)]
    named = [batch for batch in batches if name and name.startswith(ID_PREFIX) and batch.id.startswith(name)]
    if len(named) == 1:
        return named[0].id, relay.halt(line, named[0].id, action, origin)
    live = [
        (batch.id, goal.task.id, goal)
        for batch in batches
        for goal in batch.goals
        if goal.task and goal.task.worker and goal.session.startswith(name or "") and goal.step in ("work", "merge")
    ]
    if len(live) > 1:
        choices = (f"  {goal.session}  {goal.worker}  {shorten(goal.planned.title, 50)}" for _, _, goal in live)
        raise SteeringRefusedError("\n".join(["Several goals are live on workers. Name one:", *choices]))
    return next(((goal.session, relay.relay(line, id_, task, action, origin, text)) for id_, task, goal in live), None)


def _origin(session: str) -> str:
    """As far as it can be told. A sender can hide what it is, so no rule goes by this."""
    if session and os.environ.get("PI_SESSION_ID") == session:
        return "the model's shell"
    return f"the terminal {os.ttyname(0)}" if sys.stdin and sys.stdin.isatty() else f"a script (pid {os.getppid()})"
