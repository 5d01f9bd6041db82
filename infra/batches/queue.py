"""The queue of tasks, which is DBOS: on SQLite for one machine, and on the team's PostgreSQL for many.

It hands out tasks and takes them up again after a crash. A task is only a batch's id and a number: what it is, and what
came of it, is in the journal. Nothing else imports DBOS.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import psycopg
import sqlalchemy
from dbos import DBOS, DBOSClient, DBOSConfig, DBOSPortableJSONSerializer, EnqueueOptions, SetWorkflowID
from dbos import error as dbos_errors

from pi_dogged.domain.events.batch import PROTOCOL
from pi_dogged.infra.team.errors import ServerError

if TYPE_CHECKING:
    from pi_dogged.infra.team.address import Address

_APPLICATION = "dogged"
_VERSIONS = [f"protocol-{number + 1}" for number in range(PROTOCOL)]  # So that no worker gets a later release's task.
_NO_END = 2**30  # DBOS would otherwise give a task up after so many crashes.
_MOST_THREADS = 2000
_WAKE_AFTER_S = 0.05  # Once `take` has ended, and no longer counts against the limit.
_LOCAL_POLL_S, _TEAM_POLL_S = 0.25, 1.0


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (sqlalchemy.exc.SQLAlchemyError, dbos_errors.DBOSException) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
        raise ServerError(f"the queue of tasks cannot be used: {cause}.") from None


class TaskName(NamedTuple):
    batch: str
    number: int

    def __str__(self) -> str:
        return f"{self.batch}/{self.number}"


class TaskQueue:
    """One for each process."""

    def __init__(self, engine: sqlalchemy.Engine | str, schema: str | None, executor: str) -> None:
        for name in [name for name in os.environ if name.startswith("DBOS_")]:
            del os.environ[name]  # Some would make it call its makers' services, or use another database.
        self._engine, self._schema, self._executor = engine, schema, executor
        self._version = _VERSIONS[0 if isinstance(engine, str) else -1]  # A file has no other workers.
        self._sent: set[TaskName] = set()
        self._listening: Sequence[str] = ()
        self._client: DBOSClient | None = None
        self._is_closed = False

    @classmethod
    def on_file(cls, path: Path) -> Self:
        """Every process has the same executor's id, and so takes up what the one before left."""
        return cls(sqlalchemy.URL.create("sqlite", database=str(path)).render_as_string(), None, "local")

    @classmethod
    def on_team(cls, address: "Address", schema: str, executor: str) -> Self:
        def connect() -> psycopg.Connection:
            connection = psycopg.connect(address.conninfo, autocommit=True)
            connection.execute("SET idle_in_transaction_session_timeout = '15s'")  # A frozen worker holds no lock.
            connection.autocommit = False
            return connection

        engine = sqlalchemy.create_engine(
            "postgresql+psycopg://", creator=connect, pool_size=1, max_overflow=20, pool_pre_ping=True
        )
        return cls(engine, schema, executor)

    def start(
        self, queues: Sequence[str], jobs: int, carry: Callable[[TaskName], None], decline: Callable[[TaskName], None]
    ) -> None:
        """From now on `carry` gets tasks of these queues, on threads, at most `jobs` at a time."""
        is_local, slots = isinstance(self._engine, str), threading.Semaphore(jobs)

        @DBOS.workflow(name="work", max_recovery_attempts=_NO_END)
        def work(batch: str, number: int) -> None:
            try:
                DBOS.run_step({"name": "carry"}, carry, TaskName(batch, number))
            finally:
                slots.release()

        # A queue's limit is the same for all its workers. So it is one, and `take` returns when there is room for more.
        @DBOS.workflow(name="take", max_recovery_attempts=_NO_END)
        def take(batch: str, number: int) -> None:
            if self._is_closed or not slots.acquire(blocking=False):  # Another queue's task has had the last slot.
                DBOS.run_step({"name": "decline"}, decline, TaskName(batch, number))
            else:
                with ExitStack() as on_failure, SetWorkflowID(f"{TaskName(batch, number)}/work"):
                    on_failure.callback(slots.release)
                    DBOS.start_workflow(work, batch, number)
                    on_failure.pop_all()
            while self._is_closed:
                time.sleep(1)
            with slots:
                threading.Timer(_WAKE_AFTER_S, self._wake).start()

        self.open(queues)
        for name in queues:
            limit, poll_s = (jobs, _LOCAL_POLL_S) if is_local else (1, _TEAM_POLL_S)
            DBOS.register_queue(
                name, worker_concurrency=limit, polling_interval_sec=poll_s, on_conflict="always_update"
            )

    def open(self, queues: Sequence[str] = ()) -> None:
        """Enough for sending. It makes the queue's tables if they are missing."""
        with _explained():
            DBOS(config=self._config())
            DBOS.listen_queues(queues)
            DBOS.launch()
            self._listening, self._client = queues, self._new_client()

    def send(self, queue: str, tasks: Iterable[tuple[TaskName, bool]]) -> None:
        """Each with whether it is urgent. One that was sent before, by anyone, is not queued again."""
        assert self._client
        workflow = "work" if isinstance(self._engine, str) else "take"
        for task, is_urgent in tasks:
            if task not in self._sent:
                options: EnqueueOptions = {"queue_name": queue, "workflow_name": workflow, "app_version": self._version}
                with _explained():
                    self._client.enqueue(options | {"workflow_id": str(task), "priority": 1 if is_urgent else 2}, *task)
                self._sent.add(task)
                self._wake()

    def lost_tasks(self, alive: Callable[[], Iterable[str]]) -> Iterator[tuple[TaskName, str]]:
        """Those that no worker of this release will finish, each with its reason."""
        listed = partial(DBOS.list_workflows, load_input=False, load_output=False)
        held = listed(status=["PENDING", "ERROR"], app_version=_VERSIONS)
        held += listed(status="ENQUEUED", app_version=_VERSIONS[:-1], queue_name=list(self._listening))
        known = {*alive(), self._executor}  # Afterwards, or a worker that has just joined would seem dead.
        for each in held:
            batch, number, *_ = each.workflow_id.split("/")
            if each.status == "ERROR":
                yield TaskName(batch, int(number)), f"its worker {each.executor_id} failed"
                DBOS.delete_workflow(each.workflow_id)
            elif each.status == "ENQUEUED":
                yield TaskName(batch, int(number)), "an earlier release had queued it"
                DBOS.cancel_workflow(each.workflow_id)
            elif each.executor_id not in known:
                yield TaskName(batch, int(number)), f"its worker {each.executor_id} stopped answering"
                DBOS.cancel_workflow(each.workflow_id)

    def other_versions(self) -> set[str]:
        """Of the tasks that wait on our queues."""
        waiting = DBOS.list_workflows(
            status="ENQUEUED", queue_name=list(self._listening), load_input=False, load_output=False, limit=100
        )
        return {(each.app_version or "").replace("-", " ") for each in waiting if each.app_version not in _VERSIONS}

    def stop_taking(self) -> None:
        """At most one more task of each queue comes, and is declined."""
        self._is_closed = True

    def _wake(self) -> None:
        for name in self._listening:
            DBOS.wake_queue(name)

    def _config(self) -> DBOSConfig:
        config: DBOSConfig = {
            "name": _APPLICATION,
            "application_version": self._version,
            "executor_id": self._executor,
            "serializer": DBOSPortableJSONSerializer(),  # Its default is pickle.
            "log_level": "CRITICAL",
            "enable_otlp": False,
            "use_listen_notify": False,
            "max_executor_threads": _MOST_THREADS,
            "notification_listener_polling_interval_sec": 3600,
            "scheduler_polling_interval_sec": 3600,
        }
        if isinstance(self._engine, str):
            return config | {"system_database_url": self._engine}
        return config | {"system_database_engine": self._engine, "dbos_system_schema": self._schema}

    def _new_client(self) -> DBOSClient:
        """A step may not queue a workflow itself."""
        url, engine = (self._engine, None) if isinstance(self._engine, str) else (None, self._engine)
        return DBOSClient(
            system_database_url=url,
            system_database_engine=engine,
            dbos_system_schema=self._schema,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_APPLICATION,
        )
