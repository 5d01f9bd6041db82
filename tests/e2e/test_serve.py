"""`dogged serve`, used in a real Chromium while real loops run."""

import os
import re
import socket
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from pi_dogged.demo.model import Step, approve, call, fail, hang, say
from pi_dogged.infra.journal.store import Journal
from rig import sample_sessions
from rig.batches import obedient
from rig.fleet import Fleet
from rig.github import GitHub
from rig.postgres import Postgres
from rig.sample_sessions import HOSTILE
from rig.served import Served
from rig.waiting import wait_until
from rig.world import DOGGED, World

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    with World(tmp_path_factory.mktemp("samples"), [], install=False) as world:
        with Journal(world.home.journal) as journal:
            for make in (sample_sessions.night, sample_sessions.resumed, sample_sessions.hostile, sample_sessions.chat):
                make(journal)
        served = Served(world)
        served.world = world
        yield served
        assert served.stop() == ""


@pytest.fixture
def visit(browser):
    """Whatever the test does, the page may ask no other host, break no policy and raise no error."""
    pages, trouble = [], []

    def open_page(served, path="/", width=1200, scheme="light"):
        page = browser.new_context(viewport={"width": width, "height": 700}, color_scheme=scheme).new_page()
        page.on("request", lambda request: request.url.startswith(f"{served.origin}/") or trouble.append(request.url))
        page.on("console", lambda said: "Failed to load resource" in said.text or trouble.append(said.text))
        for kind in ("dialog", "pageerror"):
            page.on(kind, lambda event: trouble.append(event))
        page.goto(served.at(path))
        expect(page.locator("#connection")).to_have_text("Live")
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert trouble == []


def ask(served, path, method="GET", body=None, **headers):
    if headers.pop("has_token", True):
        path = served.at(path).removeprefix(served.origin)
    with closing(HTTPConnection("127.0.0.1", served.port)) as connection:
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def press(page, button, answer):
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#answer")).to_contain_text(answer)


def test_a_goal_is_watched_and_steered_from_its_start_to_its_pass(make_world, visit):
    world = make_world(
        fail(429, "Rate limit reached. Try again in 50 minutes."),
        hang(),
        hang(),
        call("bash", command="echo '<b>made</b>' > done"),
        say("It is <i>built</i>."),
    )
    world.commit_all()
    served = Served(world)
    page = visit(served)
    assert "dogged run" in page.inner_text(".start")
    assert "token" not in page.url

    check = (
        f"built=seq 300; echo '<b>still</b> going'; until test -e {world.root}/go; do sleep 0.05; done; test -e done"
    )
    run = world.spawn(*DOGGED, "run", "Build it", "--check", check, "--max-cost", "5")
    countdown = page.locator("#running .countdown")
    expect(countdown).to_contain_text("m ")
    expect(countdown).not_to_have_text(countdown.inner_text())
    assert "$0.00 of $5.00" in page.inner_text("#running .gauges")
    page.get_by_role("link", name="Build it").press("Enter")
    press(page, "Skip the wait", "The wait is skipped.")
    world.await_requests(2)
    press(page, "Send", "a message cannot be empty")
    page.fill("#message", "Use <tabs>")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer")).to_contain_text("The model gets the message")
    expect(page.locator("#message")).to_have_value("")
    press(page, "Pause", "The loop is paused.")
    assert run.wait(30) == 7

    page.fill("#message", "Go on")
    press(page, "Resume", "The goal is resumed, with your message.")
    world.await_requests(3)
    assert all(text in "".join(world.requests[2].user_texts) for text in ("Use <tabs>", "The user says: Go on"))
    for process in world.suspend():
        with suppress(psutil.Error):
            process.resume() if process.pid == served.process.pid else process.kill()
    expect(page.locator("#controls")).to_contain_text("Its Pi is gone")
    page.fill("#message", "Once more")
    press(page, "Resume", "The goal is resumed, with your message.")
    wait_until(lambda: "The user says: Once more" in str(world.requests[-1].user_texts), "the message")

    log = page.locator(".log")
    expect(log).to_contain_text("<b>still</b> going")
    assert log.evaluate("log => log.scrollTop") > 0
    log.evaluate("log => log.scrollTop = 30")
    expect(page.locator(".doing")).not_to_have_text(page.inner_text(".doing"))
    assert log.evaluate("log => log.scrollTop") == 30
    expect(page.locator("#diff .added.line")).to_have_text("+<b>made</b>")
    page.fill("#message", "half a thou")
    (world.root / "go").touch()
    expect(page.locator(".status")).to_have_text("Passed")
    expect(page.locator(".grid button")).to_have_text(["✓"])
    expect(page.locator("#message")).to_be_focused()
    assert page.input_value("#message") == "half a thou"
    assert page.inner_text(".words p") == "It is <i>built</i>."
    assert served.stop() == ""


def test_updates_and_a_restart_of_the_server_lose_nothing_of_the_reader_s(make_world, visit):
    turns = threading.Semaphore(2)

    def model(request):
        turns.acquire()
        return call("bash", command="seq 40 >> notes") if len(world.requests) % 2 else say()

    world = make_world(model, model, model, model, model, model, hang())
    world.commit_all()
    world.spawn(*DOGGED, "run", "Take notes", "--check", "a=wc -l notes; false", "--check", "b=echo never; false")
    session = world.await_event("continuation.sent") and world.records()[0].session
    served = Served(world)
    page = visit(served, f"/goal/{session}")
    page.fill("#message", "half a thou")
    page.click("#diff .file summary")
    page.locator(".grid button").last.click()
    top = "document.querySelector('#checks').getBoundingClientRect().top"
    before = page.evaluate(top)
    assert page.evaluate("scrollY") > 0

    turns.release(2)
    expect(page.locator(".grid button")).to_have_count(4)
    assert served.stop() == ""
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    assert page.evaluate("getComputedStyle(problem).position") == "static"
    turns.release(2)
    world.await_requests(7)
    Served(world, port=served.port)
    expect(page.locator(".grid button")).to_have_count(6)
    expect(page.locator("#diff .step")).to_have_count(3)
    expect(page.locator("#problem")).to_be_hidden()

    assert page.inner_text(":popover-open pre") == "never"
    assert page.input_value("#message") == "half a thou"
    assert page.locator("#diff > .file").get_attribute("open") is None
    assert page.evaluate(top) == pytest.approx(before, abs=2)
    page.keyboard.press("Escape")
    press(page, "Stop", "The loop is stopped.")
    expect(page.locator(".status")).to_have_text("Stopped")


def test_the_demo_s_night_has_a_question_a_review_a_wait_and_a_batch(make_world, visit, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    served = Served(make_world(env={"TMPDIR": str(scratch)}), "demo", "--serve")
    page = visit(served)
    page.get_by_role("link", name="Tidy the handbook").click(timeout=90_000)
    expect(page.locator("#goal-3 .tag")).to_have_text(["after 1", "after 2"])
    expect(page.locator("#goal-1")).to_contain_text("dogged/write-the-glossary, merged into night", timeout=90_000)
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#needs li", has_text="Question")).to_contain_text("round up, or to the even cent?")
    expect(page.locator("#ready li", has_text="Raise the page size")).to_contain_text("pinned the old size")
    expect(page.locator("#running li", has_text="slug")).to_contain_text(
        re.compile(r"usage limit.*Tests passing0 of 1", re.S)
    )
    assert page.locator("h2").all_text_contents()[:2] == ["Needs a person", "Running"]
    expect(page).to_have_title("(2) dogged")
    expect(page.locator("h1")).to_contain_text("2 need you")

    page.get_by_role("link", name="Raise the page size").click()
    expect(page.locator("#evidence")).to_contain_text("ApprovedThe test pinned the old size")
    expect(page.locator("#branch")).to_contain_text("dogged/raise-the-page-size")
    expect(page.locator("#commands code")).to_contain_text("unittest")
    press(page, "Drop", "Press Drop again")
    press(page, "Drop", "To get it back")
    expect(page.locator(".status")).to_have_text("Dropped")
    page.go_back()
    expect(page.locator("#ready")).not_to_contain_text("Raise the page size")
    page.locator("#ready li", has_text="median").get_by_role("link").click()
    expect(page.locator(".advice")).to_contain_text("1 test file changed")
    page.locator(".grid .refused").first.click()
    expect(page.locator(":popover-open")).to_contain_text("test_even was changed")
    page.go_back()
    page.locator("#ready li", has_text="median").get_by_role("button", name="Dismiss").click()
    expect(page.locator("#finished")).to_contain_text("median")
    page.get_by_role("link", name="Round prices").click()
    expect(page.locator(".asks")).to_contain_text("The invoices do both.To answer: dogged reply")
    page.fill("#message", "-Up")
    press(page, "Reply", "resumed")
    expect(page.locator("#evidence")).to_contain_text("Fixed 1test_prices")
    expect(page.locator(".asks")).to_have_count(0)
    expect(page.locator("#answer")).to_be_empty()
    expect(page.locator("#do-reply")).to_be_focused()

    page.go_back()
    page.get_by_role("link", name="Write a welcome letter").click()
    page.fill("[name='--max-cost']", "0.1")
    press(page, "Resume", "Raise the limit first")
    page.fill("[name='--max-cost']", "3")
    press(page, "Resume", "resumed")
    expect(page.locator(".status")).to_have_text("Passed")
    page.go_back()
    expect(page).to_have_title("dogged")

    started = psutil.Process(served.process.pid).children(recursive=True)
    served.stop()
    assert list(scratch.glob("dogged-demo-*")) == []
    wait_until(lambda: not any(map(psutil.Process.is_running, started)), "the end of the demo's processes")


def test_a_batch_is_paused_and_resumed_and_the_team_may_only_look(make_world, visit):
    world = make_world(lambda request: Step(delay_s=3600) if len(world.requests) == 1 else obedient(request))
    world.commit_all()
    plan = world.write("../plan.md", "# Tonight\n## Add a\ndo: touch a\ncheck: a=test -e a\n")
    batch = world.spawn(*DOGGED, "batch", plan)
    page = visit(Served(world))
    page.get_by_role("link", name="Tonight").click()
    expect(page.locator("#goal-1")).to_contain_text("waiting for the model")
    world.await_requests(1)
    expect(page.locator("#workers")).to_contain_text("Add a")
    press(page, "Pause", "The batch is pausing.")
    assert batch.wait(30) == 7

    with Postgres() as postgres:
        world.env["DOGGED_TEAM_URL"] = postgres.database().url
        team = Served(world, "serve", "--team")
        theirs = visit(team)
        world.dogged("sync").check_returncode()
        theirs.get_by_role("link", name="Tonight").click()
        theirs.get_by_role("link", name="Add a").click()
        expect(theirs.locator(".status")).to_have_text("Paused")
        assert theirs.locator("textarea, .buttons button").count() == 0
        refused = ask(team, theirs.url.removeprefix(team.origin), "POST", '{"action":"resume"}', origin=team.origin)
        assert (refused.status, refused.text) == (403, "The team's page is read-only.")
        press(page, "Resume", "The batch is resumed.")
    expect(page.locator("#goal-1")).to_contain_text("dogged/add-a")
    expect(theirs.locator("#problem")).to_contain_text("may be out of date")


def test_a_batch_goes_on_past_its_limit_and_takes_in_a_later_pass_whose_merge_clears_the_inbox(make_world, visit):
    world = make_world(obedient)
    world.commit_all()
    goals = "# Tonight\n## Add a\ndo: touch a\ncheck: a=test -e a\n## Add b\ncheck: b=test -e b\n"
    world.dogged("batch", world.write("../plan.md", goals), "--max-total-cost", "0.15", "--max-iterations", "1")
    page = visit(served := Served(world))
    page.locator("#needs").get_by_role("link", name="Tonight").click()
    page.fill("[name='--max-total-cost']", "0.1")
    press(page, "Resume", "--max-total-cost")
    page.fill("[name='--max-total-cost']", "5")
    press(page, "Resume", "The batch is resumed.")
    expect(page.locator(".status")).to_have_text("Partly passed")
    expect(page.locator("#answer")).to_be_empty()
    expect(page.locator("#goal-2")).to_contain_text(re.compile(r"Exhausted.*Reply.*Drop", re.S))

    session = page.locator("#goal-2 a").first.get_attribute("href").rpartition("/")[2]
    world.dogged(
        "run", "--resume", session, "--max-iterations", "5", "--say", "Goal: so.\ndo: touch b"
    ).check_returncode()
    expect(page.locator("#goal-2")).to_contain_text(re.compile(r"Passed.*\$0\.40", re.S))
    press(page, "Resume", "The batch is resumed.")
    expect(page.locator("#do-resume")).to_have_count(0)
    page = visit(served)
    expect(page.locator("#ready li")).to_have_count(2)
    world.git("merge", "dogged/add-a")
    expect(page.locator("#ready li")).to_have_text([re.compile("Add b")])


def test_what_is_cut_can_be_opened_and_nothing_leaks_or_hides(make_world, visit):
    key, digest = "sk-ant-api03-" + "a1B2" * 10, "ab12" * 16
    lines = f"\x1b[32m{key}\nrm -rf build \x1b[2Kecho harmless\n{digest}\n" + "".join(f"line {n}\n" for n in range(500))
    tests = "import unittest\nclass T(unittest.TestCase): pass\n"
    more = "for n in range(30): setattr(T, f'test_{n:02}', lambda _: None)\n"
    files = {"notes": lines, "two\nlines": "x", "test_a.py": tests + more}
    writes = Step(tools=tuple(("write", {"path": path, "content": text}) for path, text in files.items()))
    world = make_world(writes, call("bash", command=f"echo {key}; false"), say(), reviews=[approve(f"\x1b[32m{key}")])
    world.write("test_a.py", tests)
    done = world.dogged("run", f"Use {key}", "--check", "t=python -B -m unittest")
    page = visit(Served(world), f"/goal/{world.replay()['session']}")
    world.dogged("report", "-o", "../page.html")
    others = [world.dogged(*each).stdout for each in (["sessions", "--json"], ["audit", "--json"], ["replay"])]
    for text in (page.content(), (world.root / "page.html").read_text(), done.stdout, *others):
        assert ("[masked]" in text, "a1B2" in text) == (True, False)
    for part in ("rm -rf build \\x1b[2Kecho harmless", digest, "two\\nlines"):
        assert part in page.inner_text("#diff")
    assert page.inner_text("#commands li p").split() == ["echo", "[masked];", "false", "failed"]

    page.get_by_role("link", name="more lines").click()
    expect(page.locator("#diff")).to_contain_text("line 499")
    expect(page.locator("#evidence")).not_to_contain_text("test_29")
    page.get_by_role("link", name="Show all").click()
    expect(page.locator("#evidence")).to_contain_text("test_29")


def test_a_growing_log_keeps_the_readers_place_and_a_paused_goal_can_be_stopped(make_world, visit):
    world = make_world()
    check = "t=seq 9000; until test -e ../go; do sleep 0.05; done; seq 9001 30000; sleep 600"
    run = world.spawn(*DOGGED, "run", "Count", "--check", check)
    world.await_event("check.started")
    page = visit(Served(world), f"/goal/{world.records()[0].session}")
    expect(log := page.locator(".log")).to_contain_text("9000")
    log.evaluate("log => log.scrollTop = 300")
    before = log.inner_text()[:200]
    (world.root / "go").touch()
    expect(log).to_contain_text("30000")
    assert (log.evaluate("log => log.scrollTop"), log.inner_text()[:200]) == (300, before)
    run.kill()
    expect(page.locator(".status")).to_have_text("Paused")
    press(page, "Stop", "The goal is stopped.")
    assert world.replay()["status"] == "stopped"


def test_the_teams_page_shows_workers_as_they_come_and_go(make_world, visit):
    with Postgres() as postgres:
        fleet = Fleet(make_world([Step(delay_s=3600)]), postgres.database().url)
        fleet.world.run(*fleet.submit_command("# Tonight\n## Add a\ncheck: a=false\n", "--detach")).check_returncode()
        page = visit(Served(fleet.world, "serve", "--team"))
        page.get_by_role("link", name="Tonight").click()
        expect(page.locator("#workers")).to_contain_text("No worker is running")
        worker = fleet.start_worker()
        expect(page.locator("#workers dd")).to_have_text("Add a")
        expect(page.locator("#workers dt")).to_contain_text("1 job")
        worker.terminate()
        expect(page.locator("#workers")).to_contain_text("No worker is running")


def test_filters_live_in_the_address_and_the_charts_follow_them(samples, visit):
    page = visit(samples)
    assert page.locator(".list li").count() == 4
    page.select_option("#filter-status", "passed")
    expect(page.locator(".list li")).to_have_count(1)
    assert page.url == f"{samples.origin}/?status=passed"
    assert page.inner_text("#spend .models").split() == ["acme/large", "9.19M", "tokens", "$18.83"]
    assert [bar.get_attribute("title")[:5] for bar in page.locator(".bar i").all()] == ["1 Jun", "2 Jun"]
    assert page.inner_text(".losses p").split() == ["acme", "2h", "54m"]
    page.go_back()
    expect(page.locator(".list li")).to_have_count(4)
    expect(page.locator("#filter-status")).to_have_value("")
    assert visit(samples, "/?project=/srv/shop").locator(".list li").count() == 3
    assert "Nothing matches" in visit(samples, "/?since=12h").inner_text("main")
    assert visit(samples, "/?rows=1").locator("#needs li").count() == 2


def test_a_goal_s_page_and_its_report_say_the_same(samples, visit):
    page = visit(samples, "/goal/night")
    samples.world.dogged("report", "night", "-o", "night.html").check_returncode()
    report = page.context.browser.new_page(viewport=page.viewport_size)
    report.goto((samples.world.project / "night.html").as_uri())
    for part in ("h1", ".figures", ".advice", "#timeline", "#checks", "#spend", "#story"):
        assert page.inner_text(part) == report.inner_text(part)
    report.close()


def test_a_point_of_the_tree_is_picked_from_the_keyboard_and_shows_what_replay_does(samples, visit):
    page = visit(samples, "/goal/resumed")
    assert len({dot.get_attribute("cy") for dot in page.locator("#drawing circle").all()}) == 2
    page.locator("#drawing .is-paused").first.press("Enter")
    expect(page.locator("#picked .badge")).to_have_text("Paused")
    replayed = samples.world.replay("resumed", "--at", page.url.partition("?at=")[2])
    assert replayed["status"] == "paused"
    assert f"Iteration\n{replayed['iteration']}\nSpend\n{replayed['tokens']:,} tokens" in page.inner_text("#picked")
    expect(page.locator("#drawing .is-paused").first).to_be_focused()


@pytest.mark.parametrize("path", ["/", "/goal/hostile", "/goal/night"])
def test_hostile_text_stays_text_and_a_dark_phone_never_scrolls_sideways(samples, visit, path):
    page = visit(samples, path, width=360, scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.locator("main :is(img, script, iframe)").count() == 0
    assert (HOSTILE in page.inner_text("main")) == (path != "/goal/night")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 19, 22)"


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {}, 200),
        ("/", {"has_token": False}, 401),
        ("/goal/night?token=%C3%A9", {"has_token": False}, 401),
        ("/", {"host": "localhost:1"}, 200),
        ("/", {"host": "127.0.0.1.example"}, 403),
        ("/", {"origin": "http://127.0.0.1:1"}, 403),
        ("/", {"sec_fetch_site": "same-site", "sec_fetch_dest": "script"}, 403),
        ("/", {"sec_fetch_site": "cross-site", "sec_fetch_dest": "document"}, 200),
        ("/goal/nope", {}, 404),
        ("/goal/..%2F%00%ff", {}, 404),
        ("/goal/night?at=nope", {}, 404),
        ("/batch/night", {}, 404),
        ("/nope", {}, 404),
        ("/?status=%3Cb%3E", {}, 400),
        ("/?rows=0", {}, 400),
    ],
)
def test_only_its_own_page_is_answered_and_a_bad_address_is_explained(samples, path, headers, status):
    response = ask(samples, path, **headers)
    assert response.status == status
    assert "default-src 'none'; script-src 'self';" in response.headers["content-security-policy"]
    assert ("Go to the overview" in response.text) == (status in (400, 404))
    assert ("Move checkout" in response.text) == (status == 200)


def test_a_button_works_only_from_its_own_page_and_says_why_nothing_came_of_it(samples):
    def post(body='{"action": "stop"}', path="/goal/night", **headers):
        response = ask(samples, path, "POST", body, **headers)
        return response.status, response.text

    assert post()[0] == post(origin="null")[0] == post(origin="http://127.0.0.1:1")[0] == 403
    assert post(origin=samples.origin, has_token=False)[0] == 401
    assert post(origin=samples.origin) == (409, "No loop is live in session night.")
    assert post('{"action": "explode"}', origin=samples.origin)[0] == 400
    status, why = post('{"action": "resume"}', "/goal/hostile", origin=samples.origin)
    assert (status, "no longer exists" in why or "too long" in why) == (409, True), why


def test_it_keeps_to_loopback_and_its_token_to_its_owner(samples):
    listening = [each for each in psutil.Process(samples.process.pid).net_connections() if each.status == "LISTEN"]
    assert [tuple(each.laddr) for each in listening] == [("127.0.0.1", samples.port)]
    assert samples.world.home.page_token.stat().st_mode & 0o077 == 0
    assert "set-cookie" not in ask(samples, "/").headers


def test_the_browser_keeps_the_token_from_other_servers_and_strangers_out(samples, visit):
    page, heard = visit(samples), []

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path} {self.headers}")
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        elsewhere = page.context.new_page()
        elsewhere.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert (bool(heard), samples.token in str(heard)) == (True, False)
    elsewhere.goto(f"{samples.origin}/goal/night")
    assert "Move checkout" in elsewhere.inner_text("h1")
    elsewhere.evaluate("localStorage.clear()")
    elsewhere.reload()
    assert elsewhere.inner_text("h1") == "This page needs its token"


def test_a_port_in_use_is_one_line_and_the_address_is_opened(make_world):
    world = make_world()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = world.dogged("serve", "--port", port)
    assert (done.returncode, done.stderr) == (1, f"Error: Port {port} is in use. Name another with --port.\n")

    opener = world.write("opener", '#!/bin/sh\necho "$1" > opening; mv opening opened\n')
    opener.chmod(0o755)
    server = world.spawn(*DOGGED, "serve", "--port", 0, env=world.env | {"BROWSER": os.fspath(opener)})
    wait_until((world.project / "opened").exists, "the browser")
    url, opened = server.stdout.readline().split()[-1], (world.project / "opened").read_text().strip()
    file = Path(opened.removeprefix("file://"))
    assert (url.partition("token=")[2] in opened, url in file.read_text(), file.stat().st_mode & 0o077) == (
        False,
        True,
        0,
    )


def test_a_button_opens_the_pull_request_of_a_pass(make_world, visit):
    world = make_world(obedient)
    world.commit_all()
    with closing(GitHub(world)) as github:
        assert world.dogged("run", "Add a\ndo: echo a > a", "--check", "t=test -e a", "--worktree").returncode == 0
        page = visit(Served(world))
        page.locator("#ready li").get_by_role("link").first.click()
        press(page, "Open the pull request", "/pull/1")
        assert [pull["head"]["ref"] for pull in github.pulls] == world.git("branch", "--list", "dogged/*").split()
