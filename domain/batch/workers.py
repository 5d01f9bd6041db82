"""The team's workers, and what to say if none can take a batch's goals."""

from collections.abc import Sequence

from msgspec import Struct

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.text.remotes import remote_key


class Worker(Struct, frozen=True):
    id: str
    protocol: int
    version: str
    remotes: list[str]  # As `remote_key` gives them.
    jobs: int


def workers_for(batch: Batch, alive: Sequence[Worker]) -> list[Worker]:
    return [worker for worker in alive if remote_key(batch.source.remote or "") in worker.remotes]


def lack_of_workers(batch: Batch, alive: Sequence[Worker]) -> str | None:
    remote, near = batch.source.remote, workers_for(batch, alive)
    if batch.ended or any(worker.protocol >= batch.submitted.protocol for worker in near):
        return None
    if near:
        return f"No worker can take these goals: those for {remote} run the incompatible release {near[0].version}."
    return f"No worker is running for {remote}. Start one: dogged worker --remote {remote}"
