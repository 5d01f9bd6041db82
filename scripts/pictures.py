"""The docs' pictures: real runs of the two demos, and the report of a made-up night."""

import io
import os
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from pi_dogged.infra.journal.store import Journal
from rig import sample_sessions
from rig.served import Served
from rig.world import DOGGED, World

DOCS = Path(__file__).parents[1] / "docs"
TERMINAL = (
    '<meta charset="utf-8"><pre style="margin:0;padding:20px;width:max-content;color:{foreground};'
    "background:{background};font:14px/1.35 'DejaVu Sans Mono',Menlo,monospace\">{code}</pre>"
)


def draw_demo(world: World, page: Page) -> None:
    terminal = world.tui(*DOGGED, "demo")
    terminal.await_text("ended 0")
    screen = terminal.screen("-e", "-J", "-S", "-").partition("$ dogged replay")[0]
    console = Console(record=True, width=110, file=io.StringIO())
    text = Text.from_ansi(f"$ dogged demo\n{screen}")
    text.rstrip()
    console.print(text)
    page.set_content(console.export_html(theme=MONOKAI, code_format=TERMINAL, inline_styles=True))
    page.locator("pre").screenshot(path=DOCS / "demo.png")


def draw_report(world: World, page: Page) -> None:
    with Journal(world.home.journal) as journal:
        sample_sessions.night(journal)
    world.dogged("report", "-o", "report.html").check_returncode()
    page.goto((world.project / "report.html").as_uri())
    page.screenshot(path=DOCS / "report.png")


def draw_serve(world: World, page: Page) -> None:
    with Served(world, "demo", "--serve") as served:
        page.goto(served.url)
        for shown in (
            "#needs .question",
            "#ready .doubt",
            ".countdown",
            "#ready :text('median')",
            ":text('2 of 3')",
        ):
            page.wait_for_selector(shown, timeout=120_000)
        page.wait_for_selector("#running :text('the check links')")
        page.screenshot(path=DOCS / "serve.png")  # What lies below the window is not drawn.


PICTURES = {"demo": draw_demo, "report": draw_report, "serve": draw_serve}

with tempfile.TemporaryDirectory() as scratch, World(scratch, [], install=False) as world, sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=os.environ["CHROMIUM"])
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name](world, browser.new_page(viewport={"width": 1100, "height": 1560}))
