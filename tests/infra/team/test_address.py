from urllib.parse import quote

import pytest

from rig.machine import Machine, opening
from rig.postgres import PASSWORD

WITHOUT_PSYCOPG = "import sys; sys.modules['psycopg'] = None; from pi_dogged.cli.main import main; main()"
IMPORTED = """
import sys
import pi_dogged.feeder.loop
from pi_dogged.cli.commands import audit, prune, sync, verify
print("psycopg" in sys.modules)"""


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://team:Horse9Staple@{server}/postgres",
        "postgresql://team@{server}/postgres?password=Horse9Staple",
        "postgresql://Horse9Staple:Horse9Staple@{server}/postgres",
        "postgresql://team:Horse9@Staple@{server}/postgres",
        "postgresql://team:Horse9/Staple@{server}/postgres",
        "postgresql://team:Horse9%zzStaple@{server}/postgres",
        "postgresql://team:Horse9%ffStaple@{server}/postgres",
        "postgresql://team:Horse9 Staple@{server}/postgres",
        "postgresql://team:Horse9Staple@[{server}/postgres",
        "postgresql://team:Horse9Staple@{server}/postgres?nonsense=1",
        "postgresql://team:Horse9Staple@{server}/postgres?sslmode=nonsense",
        "postgresql://team:Horse9Staple@{server}/postgres?connect_timeout=soon",
        "postgresql://team@{server}/postgres?password=Horse9&Staple",
        "postgresql://team@{server}/postgres&password=Horse9Staple",
        "postgresql://{server}?password=Horse9@Staple",
        "postgresql://127.0.0.1:Horse9Staple/postgres",
        "postgresql:/team:Horse9Staple@{server}/postgres",
        "mysql://team:Horse9Staple@{server}/postgres",
    ],
)
def test_no_error_shows_the_password(tmp_path, postgres, url):
    postgres.start()
    machine = Machine(tmp_path, url.format(server=f"127.0.0.1:{postgres.port}"))
    done = machine.dogged("sync")
    assert (done.exit_code, done.output.count("\n")) == (1, 1)
    assert "Horse9" not in done.output
    assert "Staple" not in done.output


def test_a_refusal_gives_the_servers_reason(tmp_path, database):
    done = Machine(tmp_path, database.url.replace(PASSWORD, "wrong")).dogged("sync")
    assert 'password authentication failed for user "team"' in done.stderr


def test_options_and_socket_hosts_are_honoured(tmp_path, database):
    server = database.server
    database.sql("CREATE SCHEMA ours")
    urls = [
        f"{database.url}?sslmode=disable&options=-csearch_path%3Dours",
        f"postgres:///{database.name}?host={server.folder}&port={server.port}&user=team&password={PASSWORD}",
        f"postgresql://team:{PASSWORD}@{quote(str(server.folder), safe='')}:{server.port}/{database.name}",
    ]
    for number, url in enumerate(urls):
        machine = Machine(tmp_path / str(number), url)
        machine.write(f"s{number}/1", opening())
        done = machine.dogged("sync")
        assert (done.exit_code, PASSWORD in done.output) == (0, False), done.output
    assert (database.sql("SELECT count(*) FROM ours.dogged_events"), database.count()) == ([(3,)], 6)
    assert "SSL was required" in Machine(tmp_path, f"{database.url}?sslmode=require").dogged("sync").stderr


def test_reading_needs_only_the_right_to_select(laptop, desktop, database):
    laptop.write("a/1", opening())
    laptop.sync()
    database.sql("CREATE ROLE reader LOGIN PASSWORD 'p4ss'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader")
    desktop.env["DOGGED_TEAM_URL"] = database.url.replace(f"team:{PASSWORD}", "reader:p4ss")
    assert desktop.one("sessions", "--team")["session"] == "a"
    assert desktop.one("verify", "--team")["ok"]


def test_the_documented_grants_let_another_role_push(laptop, desktop, database):
    laptop.write("a/1", opening())
    laptop.sync()
    database.sql(
        "CREATE ROLE writer LOGIN PASSWORD 'p4ss';"
        "GRANT SELECT, INSERT, UPDATE ON dogged_events, dogged_heads, dogged_format TO writer;"
        "GRANT USAGE, UPDATE ON dogged_events_notification_id_seq TO writer"
    )
    desktop.env["DOGGED_TEAM_URL"] = database.url.replace(f"team:{PASSWORD}", "writer:p4ss")
    desktop.write("b/1", opening())
    assert desktop.sync() == (3, 6)


@pytest.mark.parametrize("command", [["sync"], ["sessions", "--team"], ["verify", "--team"]])
def test_without_a_url_the_message_says_what_to_set(tmp_path, command):
    done = Machine(tmp_path).dogged(*command)
    assert (done.exit_code, "DOGGED_TEAM_URL is not set. Set it to" in done.stderr) == (2, True)


def test_without_the_extra_the_message_says_what_to_install(laptop):
    _, errors = laptop.python("-c", WITHOUT_PSYCOPG, "sync").communicate()
    assert (errors.count("\n"), "Install pi-dogged[postgres]" in errors) == (1, True)


def test_psycopg_is_imported_only_when_the_team_is_used(tmp_path):
    assert Machine(tmp_path).python("-c", IMPORTED).communicate() == ("False\n", "")
