"""The team's workers. Each renews a lease, by the database's clock, and counts as dead once that runs out."""

from pi_dogged.domain.batch.workers import Worker
from pi_dogged.infra.team.server import Server

_TABLE = """
    CREATE TABLE IF NOT EXISTS dogged_workers (
        id text PRIMARY KEY, protocol integer NOT NULL, version text NOT NULL, remotes text[] NOT NULL,
        jobs integer NOT NULL, expires timestamptz NOT NULL)"""
_RENEW = """
    INSERT INTO dogged_workers VALUES (%s, %s, %s, %s, %s, now() + make_interval(secs => %s))
    ON CONFLICT (id) DO UPDATE SET expires = EXCLUDED.expires"""


def set_up(server: Server) -> None:
    server.create(_TABLE)
    server.rows("DELETE FROM dogged_workers WHERE expires < now() - interval '1 day'")


def renew(server: Server, worker: Worker, lease_s: float) -> None:
    server.rows(_RENEW, worker.id, worker.protocol, worker.version, worker.remotes, worker.jobs, lease_s)


def leave(server: Server, worker: Worker) -> None:
    server.rows("DELETE FROM dogged_workers WHERE id = %s", worker.id)


def alive(server: Server) -> list[Worker]:
    if not server.rows("SELECT 1 WHERE to_regclass('dogged_workers') IS NOT NULL"):
        return []
    query = "SELECT id, protocol, version, remotes, jobs FROM dogged_workers WHERE expires > now() ORDER BY id"
    return [Worker(**row) for row in server.rows(query)]


def may_create(server: Server) -> bool:
    query = "SELECT has_database_privilege(current_database(), 'CREATE') OR to_regnamespace(%s) IS NOT NULL AS may"
    return all(row["may"] for row in server.rows(query, server.queue_schema))
