"""The live page in a real Chromium, over a large journal."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.figures import Figure
from pi_dogged.demo.model import fail
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.structs import replace
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter
from rig.served import Served
from rig.sim import Sim
from rig.world import DOGGED, World

SESSIONS, EVENTS, ROUNDS, IDLE_S = 10_000, 100, 15, 60
# When the text is first in the page, by the clock that the writer has too.
WATCH = """text => { window.shown = new Promise(done => new MutationObserver(() => {
    if (document.body.textContent.includes(text)) done(Date.now() / 1000);
}).observe(document.body, {subtree: true, childList: true, characterData: true})) }"""


def serve(root: Path) -> Iterator[Figure]:
    with World(root, [fail(429, "Try again in 50 minutes.")]) as world, Journal(world.home.journal) as journal:
        _fill(journal)
        with Served(world) as served, sync_playwright() as driver:
            page = driver.chromium.launch(executable_path=os.environ["CHROMIUM"]).new_page()
            page.goto(served.url)
            size = f"{SESSIONS:,} sessions, {journal.last_position():,} events"
            yield _seconds(f"The overview loads: {size}", [_load(page, served.origin) for _ in range(ROUNDS)])
            yield _seconds("An event shows on that overview", _delays(page, journal))
            yield _idle("The server's CPU, with that overview open", served)
            world.spawn(*DOGGED, "run", "Wait", "--check", "never=false")
            page.wait_for_selector(".countdown")
            yield _idle("The same, while a wait is counted down", served)
            page.goto(f"{served.origin}/goal/session-0")
            yield _seconds("An event shows on its goal's page", _delays(page, journal))


def _fill(journal: Journal) -> None:
    """Each has an outage and a verdict. They are of 50 projects and 4 models, and spread over a year."""
    sim, now = Sim(), time.time()
    sim.start_goal(tests=1)
    sim.fail()
    sim.sit_out_wait()
    sim.reply()
    while len(sim.records) < EVENTS - 1:
        sim.turn(stop_reason="toolUse", tool_calls=1, tokens=1000, cost=0.01)
    for number in range(SESSIONS):
        writer, start = StreamWriter(journal, f"session-{number}/1"), now - (number + 1) * 3000
        for place, record in enumerate(sim.records[: EVENTS - 1]):
            match event := record.event:
                case f.SessionOpened():
                    event = replace(event, cwd=f"/srv/project-{number % 50}")
                case f.TurnEnded():
                    event = replace(event, model=f"acme/model-{number % 4}")
            writer.write(event, start + place * 25, ())
        writer.write(d.GoalEnded("passed" if number % 10 else "stuck", "as scripted"), start + EVENTS * 25, ())
        writer.commit()


def _load(page: Page, url: str) -> float:
    page.goto("about:blank")
    time.sleep(0.5)
    page.goto(url)
    page.wait_for_function("() => performance.getEntriesByType('navigation')[0].loadEventEnd")
    return float(page.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd")) / 1000


def _delays(page: Page, journal: Journal) -> list[float]:
    writer, delays = StreamWriter(journal, "session-0/1"), []
    for _ in range(ROUNDS):
        time.sleep(1)
        page.evaluate(WATCH, text := f"reason {time.time()}")
        writer.write(d.GoalEnded("stuck", text), began := time.time(), ())
        writer.commit()
        delays.append(page.evaluate("window.shown") - began)
    return delays


def _seconds(what: str, times: list[float]) -> Figure:
    return Figure(what, f"{median(times):.2f} s (bar 0.5 s; the slowest {max(times):.2f} s)", median(times) < 0.5)


def _idle(what: str, served: Served) -> Figure:
    server = psutil.Process(served.process.pid)
    time.sleep(3)
    before = sum(server.cpu_times()[:4])
    time.sleep(IDLE_S)
    share = (sum(server.cpu_times()[:4]) - before) / IDLE_S
    return Figure(what, f"{share:.2%} of a core (bar 1%)", share < 0.01)
