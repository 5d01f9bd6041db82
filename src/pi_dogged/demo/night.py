"""A scripted night for the live page: several goals at once, each of which ends its own way."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

from pi_dogged.demo import scene
from pi_dogged.demo.model import Request, Script, ScriptedModel, Step, approve, call, fail, say
from pi_dogged.domain.events.facts import SessionOpened
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.process.reaper import Reaper, python_module

_THINKING_S = 1
_TESTS = "tests=python -B -m unittest"
_TEST = "import unittest\n\nimport {0}\n\n\nclass Test(unittest.TestCase):\n    def test_{0}(self):\n        {1}\n"
_QUESTION = "Should a price that ends in half a cent round up, or to the even cent? The invoices do both."
_SLOW_CHECK = 'for n in $(seq 40); do echo "page $n of 40: ok"; sleep 0.5; done\ntest -f index.md\n'
_PLAN = """\
# Tidy the handbook

## Write the glossary
check: glossary=test -f glossary.md

## Write the changelog
check: changelog=test -f changelog.md

## Link every page from an index
after: Write the glossary, Write the changelog
check: links=sh check-links.sh
"""
_REVIEWS: dict[str, Script] = {
    scene.GOAL: scene.REVIEWS,
    "Raise the page size to 50": [approve("The test pinned the old size, and the goal asks for the new one.")],
}


@contextmanager
def night(root: Path) -> Iterator[dict[str, str]]:
    """Gives the environment that it plays in. Whatever is started with that ends with the block."""
    stats, environment = scene.set_stage(root)
    home = Home.of(environment)
    with ExitStack() as stack:
        worker, reviewer = _by_goal(_scripts(lambda: kill_pi(home, stats)), say()), _by_goal(_REVIEWS, approve())
        model = stack.enter_context(closing(ScriptedModel([worker], [reviewer])))
        model.configure(home.agent, dollars_a_million=30)
        reaper = stack.enter_context(closing(Reaper(grace_s=5)))
        reaper.start()
        environment[reaper.variable] = "demo"
        for project, arguments in [(stats, scene.RUN), *_commands(root, environment)]:
            quiet = subprocess.DEVNULL
            command = [*python_module("cli"), *arguments]
            subprocess.Popen(
                command, cwd=project, env=environment, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
            )
        yield environment


def kill_pi(home: Home, project: Path) -> None:
    with Journal(home.journal) as journal:
        openings = (record.event for record in journal.all_records() if isinstance(record.event, SessionOpened))
        os.kill(next(opened.pid for opened in openings if opened.cwd == str(project)), signal.SIGKILL)


def _commands(root: Path, environment: Mapping[str, str]) -> Iterator[tuple[Path, list[str]]]:
    def project(name: str, files: Mapping[str, str]) -> Path:
        (folder := root / name).mkdir()
        for file, content in files.items():
            (folder / file).write_text(content)
        git = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.com"]
        for arguments in (["init"], ["add", "--all"], ["commit", "--message", "Start"]):
            subprocess.run([*git, *arguments], cwd=folder, env=environment, capture_output=True, check=True)
        return folder

    def with_test(name: str, module: str, code: str, assertion: str) -> Path:
        return project(name, {f"{module}.py": code, f"test_{module}.py": _TEST.format(module, assertion)})

    shop = with_test("shop", "prices", "def cents(price):\n    return int(price)\n", "assert prices.cents(2.5) == 3")
    yield shop, ["run", "Round prices to whole cents", "--check", _TESTS, "--max-cost", "2"]
    blog = with_test("blog", "slugs", "def slug(title):\n    return title\n", 'assert slugs.slug("A b") == "a-b"')
    limits = ["--max-cost", "2", "--max-time", "8h"]
    yield blog, ["run", "Give each post a slug", "--check", _TESTS, *limits, "--", "--model", "large"]
    api = with_test("api", "paging", "SIZE = 20\n", "assert paging.SIZE == 20")
    yield api, ["run", "Raise the page size to 50", "--check", _TESTS, "--max-cost", "2", "--worktree"]
    mail = project("mail", {"README.md": "# Mail\n"})
    yield mail, ["run", "Write a welcome letter", "--check", "letter=test -f welcome.txt", "--max-cost", "0.25"]
    handbook = project("handbook", {"plan.md": _PLAN, "check-links.sh": _SLOW_CHECK})
    yield handbook, ["batch", "plan.md", "--into", "night", "--max-total-cost", "5", "--", "--model", "spare"]


def _scripts(crash_pi: Callable[[], None]) -> dict[str, Script]:
    """By goal."""

    def prices(request: Request) -> Step:
        """It asks, and goes on once it is told anything."""
        if not any(mark in text for text in request.user_texts for mark in ("The user says", "A message for you")):
            has_asked = request.body["messages"][-1]["role"] == "tool"
            return (
                say("I need that answer first.", 1800)
                if has_asked
                else call("gauntlet", action="ask", question=_QUESTION)
            )
        if request.body["messages"][-1]["role"] == "tool":
            return say("Half a cent now rounds up.", 2100)
        return call("write", path="prices.py", content="def cents(price):\n    return int(price + 0.5)\n")

    def page(name: str) -> Script:
        return [call("write", path=f"{name}.md", content=f"# The {name}\n"), say(f"The {name} is written.", 1500)]

    return {
        scene.GOAL: scene.script(crash_pi),
        "Round prices to whole cents": [prices],
        "Give each post a slug": [
            call("write", path="slugs.py", content="def slug(title):\n    return title.lower()\n"),
            say("Slugs are in lower case now.", 9000),
            fail(429, "You have reached your usage limit. Try again in 58 minutes."),
            call("write", path="slugs.py", content='def slug(title):\n    return "-".join(title.lower().split())\n'),
            say("Words are joined with hyphens too.", 9500),
        ],
        "Raise the page size to 50": [
            call("write", path="paging.py", content="SIZE = 50\n"),
            call("write", path="test_paging.py", content=_TEST.format("paging", "assert paging.SIZE == 50")),
            call("bash", command="python -B -m unittest 2>&1 | tail -3"),
            say("The size is 50, and its test says so.", 3200),
        ],
        "Write a welcome letter": [
            replace(call("bash", command="cat README.md"), tokens=9000),
            call("write", path="welcome.txt", content="Welcome!\n"),
            say("The letter is written.", 1200),
        ],
        "Link every page from an index": page("index"),
        "Write the glossary": page("glossary"),
        "Write the changelog": page("changelog"),
    }


def _by_goal(scripts: Mapping[str, Script], otherwise: Step) -> Callable[[Request], Step]:
    """One model plays them all. Each script repeats its last step."""
    steps = {goal: chain(script, repeat(list(script)[-1])) for goal, script in scripts.items()}

    def answer(request: Request) -> Step:
        told = "\n".join(request.user_texts)
        step = next(next((each for goal, each in steps.items() if goal in told), repeat(otherwise)))
        step = step(request) if callable(step) else step
        return replace(step, delay_s=step.delay_s or _THINKING_S)

    return answer
