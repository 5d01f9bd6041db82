"""Steering through a batch's stream: the whole batch, or a goal that runs on a worker."""

import os
import time

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.infra.batches.log import BatchLog, Streams
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.steering.sending import ANSWER_TIMEOUT_S, SteeringRefusedError

_POLL_S = 0.1


def halt(streams: Streams, batch: str, action: f.SteeringAction, origin: str) -> str:
    if action not in ("pause", "stop"):
        raise SteeringRefusedError(f"A message goes to one goal. `dogged status {batch}` lists their sessions.")
    log = BatchLog(streams, batch)
    if log.observe(b.PauseRequested(f"from {origin}", for_good=action == "stop")) is None:
        raise SteeringRefusedError(f"{batch} has ended, or is ending already.")
    return f"The batch is {'pausing' if action == 'pause' else 'stopped' if log.batch.ended else 'stopping'}."


def relay(streams: Streams, batch: str, task: int, action: f.SteeringAction, origin: str, text: str) -> str:
    steering, expires = f.SteeringReceived(os.urandom(8).hex(), action, origin, text), time.time() + ANSWER_TIMEOUT_S
    answers: list[b.SteeringAnswered] = []

    def listen(record: Record, _: Batch) -> None:
        if isinstance(record.event, b.SteeringAnswered) and record.event.id == steering.id:
            answers.append(record.event)

    log = BatchLog(streams, batch, listen)
    if log.observe(b.SteeringRelayed(task, steering, expires)) is None:
        raise SteeringRefusedError("That goal's loop is no longer live.")
    while not answers and time.time() < expires + 1:
        time.sleep(_POLL_S)
        log.refresh()
    if not answers:
        raise DoggedError(f"The worker did not answer in {ANSWER_TIMEOUT_S} s.")
    if answers[0].refused:
        raise SteeringRefusedError(answers[0].answer)
    return answers[0].answer
