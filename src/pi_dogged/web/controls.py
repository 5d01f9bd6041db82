"""What the page's buttons do. Each returns the acknowledgement, or raises why there is none."""

from msgspec import Struct

from pi_dogged.domain.config.limits import message_problem
from pi_dogged.infra.batches.log import JournalStreams
from pi_dogged.infra.batches.relay import halt
from pi_dogged.infra.steering.resuming import resume
from pi_dogged.infra.steering.sending import SteeringRefusedError, steer
from pi_dogged.projections.attention import Action, actions, batch_actions
from pi_dogged.web.batch_page import find_batch
from pi_dogged.web.goal_page import find_row
from pi_dogged.web.source import Source

_ORIGIN = "the live page"


class Press(Struct, frozen=True):
    action: Action
    text: str = ""


def control_goal(source: Source, session: str, press: Press) -> str:
    with source.opened() as index:
        journal, state = index.journal, index.state(find_row(index, session))
        if press.action != "resume":
            return steer(source.home, journal, session, press.action, _ORIGIN, press.text * (press.action == "say"))
        if "resume" not in actions(state, live=source.is_live(journal, state)):
            raise SteeringRefusedError("Only an unattended goal that is neither live nor passed can be resumed here.")
        if (text := press.text.strip().replace("\0", "")) and (problem := message_problem(text)):
            raise SteeringRefusedError(f"Refused: {problem}.")
        say = [f"--say={text}"] if text else []
        resume(journal, session, ["run", f"--resume={session}", *say], source.environment, "/")
        return "The goal is resumed, with your message." if text else "The goal is resumed."


def control_batch(source: Source, name: str, press: Press) -> str:
    with source.opened() as index:
        batch = find_batch(source, index, name)
        live = source.is_batch_live(batch)
        if press.action != "resume":
            if not live:
                raise SteeringRefusedError(f"{name} is not running.")
            return halt(JournalStreams(index.journal), name, press.action, _ORIGIN)
        if "resume" not in batch_actions(batch, live=live):
            raise SteeringRefusedError(f"{name} is running, or has nothing left to do.")
        resume(index.journal, name, ["batch", f"--resume={name}"], source.environment, batch.source.checkout)
        return "The batch is resumed."
