"""`dogged report`, read in a real Chromium."""

import json

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from pi_dogged.cli.main import main
from pi_dogged.demo.model import call, fail, say
from pi_dogged.infra.journal.store import Journal
from pi_dogged.report.charts import levels
from rig import sample_sessions
from rig.sample_sessions import HOSTILE, UNBROKEN
from rig.simulated_session import SimulatedSession


@pytest.fixture(scope="module")
def dogged(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with Journal(home / "journal.sqlite3") as journal:
        for make in (
            sample_sessions.night,
            sample_sessions.resumed,
            sample_sessions.hostile,
            sample_sessions.chat,
            sample_sessions.waiting,
        ):
            make(journal)
        sample_sessions.marathon(journal, turns=1)
        SimulatedSession(journal, "empty").records()
    return lambda *arguments: CliRunner().invoke(main, [*map(str, arguments)], env={"DOGGED_HOME": str(home)})


@pytest.fixture
def visit(browser):
    """Opens a file. Whatever the test does there, the page may ask for nothing else and raise no complaint."""
    pages, trouble = [], []

    def open_file(path, width=1200, scheme="light"):
        page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        for kind in ("console", "dialog", "pageerror"):
            page.on(kind, lambda event: trouble.append(event))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_file
    for page in pages:
        page.close()
    assert trouble == []


@pytest.fixture
def report(dogged, visit, tmp_path):
    def open_report(session, **screen):
        done = dogged("report", session, "-o", tmp_path / "report.html")
        assert done.exit_code == 0, done.output
        return visit(tmp_path / "report.html", **screen)

    return open_report


def figures(page):
    return {lines[0]: lines[1] for lines in map(str.splitlines, page.locator(".figures div").all_inner_texts())}


def test_a_real_pi_s_outage_failure_and_pass_are_on_the_page_live_and_imported(make_world, visit):
    world = make_world(fail(503, "overloaded"), say(), call("bash", command="touch done"), say())
    world.write(".pi/gauntlet.json", {"checks": {"built": "test -f done || { echo nothing was built; exit 1; }"}})
    assert world.pi("-p", "/goal Build it").returncode == 0
    (written,) = world.dogged_json("report", "-o", "out/report.html")
    assert (written["status"], written["file"]) == ("passed", str(world.project / "out/report.html"))

    page = visit(world.project / "out/report.html")
    assert (page.inner_text(".status").strip(), page.inner_text("h1")) == ("Passed", "Build it")
    assert figures(page).items() >= {"Iterations": "1", "Cost": "$0.30", "Tokens": "300"}.items()
    assert page.locator(".lane b").all_inner_texts() == ["Agent", "Checks", "Outages"]
    assert "overloaded" in page.inner_text(".incidents")
    page.click(".grid .fail")
    assert page.inner_text(":popover-open pre") == "nothing was built"

    elsewhere = world.env | {"DOGGED_HOME": str(world.root / "elsewhere")}
    world.dogged("import", *world.session_files(), env=elsewhere)
    world.dogged("report", "-o", "imported.html", env=elsewhere)
    imported = visit(world.project / "imported.html")
    assert (imported.inner_text(".status").strip(), figures(imported)["Cost"]) == ("Passed", "$0.30")
    assert imported.locator(".grid button").all_inner_texts() == ["✕", "✓"]


def test_the_top_of_the_page_says_what_a_night_cost_and_what_to_look_at(report):
    page = report("night")
    assert figures(page) == {
        "Iterations": "13",
        "Cost": "$18.83",
        "Tokens": "9.19M",
        "Time": "8h 1m",
        "Lost to outages": "2h 54m",
    }
    assert page.locator(".advice dt").all_inner_texts() == [
        "1 test file changed",
        "1 protected file touched",
        "1 flaky check",
        "1 check timed out",
        "2h 54m lost to usage limit errors",
    ]
    assert "Pi was killed by SIGKILL" in page.inner_text(".incidents")


def test_a_cell_opens_to_each_attempt_and_closes_again(report):
    page = report("night", width=360)
    expect(page.locator(":popover-open")).to_have_count(0)
    page.locator(".grid .flaky").first.click()
    attempts = page.locator(":popover-open h5").all_inner_texts()
    assert attempts == ["Attempt 1: timed out after 5m", "Attempt 2: exit 0 in 1m 35s"]
    page.click(":popover-open .close")
    expect(page.locator(":popover-open")).to_have_count(0)


def test_a_resumed_session_shows_its_pauses_goals_and_branches(report):
    page = report("resumed")
    assert page.locator("#timeline .fold span").all_inner_texts() == ["3d 1h", "2h"]
    assert page.locator("#checks summary .badge").all_inner_texts() == ["Exhausted", "Paused", "Passed"]
    assert page.locator("#branches .badge").all_inner_texts() == ["Paused", "Exhausted"]
    assert page.locator("#goals .badge").all_inner_texts()[0] == "Passed"
    assert "/goal restore 1" in page.inner_text(".advice")


def test_hostile_text_stays_text(report):
    page = report("hostile")
    assert page.locator("img, script, a, iframe").count() == 0
    assert page.inner_text("h1").startswith(HOSTILE + "WWW")
    assert page.title().startswith("Exhausted: </pre></title>")
    page.locator(".grid .fail").first.click()
    assert page.inner_text(":popover-open pre") == HOSTILE + UNBROKEN


def test_the_page_s_policy_would_stop_a_request(browser, dogged, tmp_path):
    dogged("report", "empty", "-o", tmp_path / "page.html")
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    blocked = """new Promise(done => {
        document.addEventListener("securitypolicyviolation", event => done(event.effectiveDirective));
        new Image().src = "pixel.png";
    })"""
    assert page.evaluate(blocked) == "img-src"
    page.close()


@pytest.mark.parametrize("session", ["night", "resumed", "hostile", "chat", "empty"])
def test_a_phone_never_scrolls_sideways_even_with_everything_unfolded(report, session):
    page = report(session, width=360)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_dark_is_light_on_dark(report):
    def colours(scheme):
        style = "(({color, backgroundColor}) => [color, backgroundColor])(getComputedStyle(document.body))"
        return report("night", scheme=scheme).evaluate(style)

    assert colours("light") == ["rgb(28, 29, 33)", "rgb(247, 246, 243)"]
    assert colours("dark") == ["rgb(233, 233, 236)", "rgb(18, 19, 22)"]


def test_200_iterations_of_30_checks_stay_small_and_open_on_the_latest_whole_excerpt(report, tmp_path):
    page = report("marathon", width=360)
    assert (tmp_path / "report.html").stat().st_size < 1_600_000
    assert page.evaluate(
        "[document.documentElement.scrollWidth, document.querySelectorAll('.grid button').length]"
    ) == [
        360,
        201 * 30,
    ]
    latest = page.locator(".grid .fail").last
    assert 0 < latest.bounding_box()["x"] < 360
    latest.click()
    assert page.inner_text(":popover-open pre").count("FAILED") == 12


def test_a_session_without_a_goal_or_a_price_charts_its_tokens(report):
    page = report("chat")
    assert figures(page) == {"Cost": "$0.00", "Tokens": "1k", "Time": "2s", "Lost to outages": "None"}
    assert page.inner_text("#spend h2") == "Tokens over time"


def test_a_report_made_during_an_outage_says_what_is_awaited(report):
    page = report("waiting")
    assert page.inner_text(".status").strip() == "Waiting"
    assert "before attempt 1 (transient): 503" in page.inner_text(".reason")


def test_the_lines_of_a_chart_of_small_costs_have_labels_that_differ():
    assert [label for _, label in levels(0.02, is_cost=True)[1]] == ["$0", "$0.005", "$0.010", "$0.015", "$0.020"]


def test_an_empty_session_says_so(report):
    assert report("empty").inner_text("h1") == "Nothing happened in this session"


def test_stdout_gets_the_page_and_nothing_else(dogged, tmp_path):
    done = dogged("report", "night", "-o", tmp_path / "page.html", "--json")
    assert json.loads(done.stdout)["session"] == "night"
    assert dogged("report", "night", "-o", "-").stdout_bytes == (tmp_path / "page.html").read_bytes()
    assert dogged("report", "night", "-o", "-", "--json").exit_code == 2


@pytest.mark.parametrize(("path", "cause"), [(".", "is a folder"), ("file/page.html", "is not a folder")])
def test_a_path_that_cannot_be_written_is_explained_and_nothing_is_left_behind(dogged, tmp_path, path, cause):
    (tmp_path / "file").write_text("mine")
    done = dogged("report", "empty", "-o", tmp_path / path)
    assert (done.exit_code, cause in done.stderr) == (2, True)
    assert [each.name for each in tmp_path.iterdir()] == ["file"]
