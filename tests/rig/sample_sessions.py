"""Whole made-up sessions, for the report to show."""

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.files.changes import Change
from rig.simulated_session import SimulatedSession, failing, passing, timing_out

HOSTILE = "</pre></title></style>\"'><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"
UNBROKEN = "W" * 400
_PYTEST = """\
FAILED tests/test_refunds.py::test_partial_refund_keeps_tax
    def test_partial_refund_keeps_tax():
>       assert refund(order, items[:1]).tax == Money("1.90")
E       AssertionError: assert Money('1.89') == Money('1.90')
{} failed, 412 passed in 71.20s"""


def night(journal):
    """Eight hours, with a three-hour outage, a crash, and a pass at last."""
    pi = SimulatedSession(journal, "night", max_iterations=20, max_cost_usd=40)
    lint = Check("lint", "ruff check .", inputs=("**/*.py",))
    browser = Check("browser", "npx playwright test", retries=1)
    pi.plan(Check("tests", "pytest -q"), Check("types", "mypy src"), lint, browser, protect=("tests/golden/**",))
    pi.command("goal start", "Move checkout from floats to exact money, without changing any invoice")
    for number, minutes in enumerate([34, 22, 27, 15, 21, 12, 25, 18, 14, 20, 11, 16, 9, 7], 1):
        if number == 6:
            pi.outage(2.8 * 3600, "429 You have reached your usage limit. Try again in 58 minutes.")
        if number == 10:
            pi.see(f.AgentStarted())
            pi.see(f.TurnStarted())
            pi.crash(after=200)
        results = {
            "tests": failing(_PYTEST.format(15 - number), 71) if number not in (11, 14) else passing("426 passed", 70),
            "types": failing(f"src/cart.py:{number}: error: Money + float") if number in (1, 2, 3, 5) else passing(),
            "lint": failing("src/tax.py:3:8: F401 `math` imported but unused") if number < 3 else passing(),
            "browser": passing("18 passed", 95),
        }
        if number in (1, 4, 8, 12):
            second = failing("expected €19.90, got €19.89", 95) if number == 1 else passing("18 passed", 95)
            results["browser"] = [timing_out() if number == 4 else failing("locator('#pay') not visible", 95), second]
        pi.iterate(
            results,
            {"seconds": minutes * 60, "turns": minutes, "tokens": 31_000 + 900 * number, "cost": 0.05 + 0.004 * number},
            tampered=(Change("tests/golden/invoice_17.txt", "changed"),) if number == 11 else (),
            tests_changed=(Change("tests/test_refunds.py", "changed"),) if number == 14 else (),
            inputs={"lint": str(number // 2 if number > 6 else -number)},
        )
    return pi.records()


def resumed(journal):
    """Two goals and two branches, days apart."""
    pi = SimulatedSession(journal, "resumed", mode="tui", max_iterations=3)
    pi.plan("tests", "types", "docs")
    pi.command("gauntlet run")
    pi.run_checks({"docs": failing()})
    pi.command("goal start", "Build the docs again")
    pi.iterate({"docs": failing("no module named sphinx")}, {"seconds": 300, "turns": 6})
    pi.iterate(work={"seconds": 200, "turns": 4})
    pi.see(f.SessionClosed("quit"), 40)
    pi.open("resume", after=3 * 86_400 + 5000)
    pi.command("goal start", "Upgrade to the new payment client")
    pi.iterate({"tests": failing("1")}, {"seconds": 400, "turns": 9})
    fork = pi.state
    pi.iterate({"tests": failing("2"), "types": failing()})
    pi.work()
    pi.run_checks({"tests": timing_out()}, most=1)
    pi.see(f.AgentAborted())
    pi.see(f.AgentSettled(aborted=True), entry=True)
    pi.time += 7200
    pi.go_to(fork)
    pi.command("goal resume")
    for number in range(3):
        pi.iterate({"tests": failing(f"{number}"), "types": failing()}, {"seconds": 150, "turns": 3})
    return pi.records()


def marathon(journal, iterations=200, checks=30, turns=108):
    """By default 100,000 events. A third of the checks fail, each time with long output of its own."""
    pi = SimulatedSession(journal, "marathon", max_iterations=iterations)
    names = [f"package-{number}" for number in range(checks)]
    pi.plan(*names)
    pi.command("goal start", "Port every package")
    for number in range(iterations + 1):
        broken = {name: failing(f"{name} {number}\n" + _PYTEST * 12, 2) for name in names[number // 70 :: 3]}
        pi.iterate(broken, {"seconds": 200, "turns": turns, "cost": 0.01})
        if number % 25 == 7:
            pi.outage(600)
    return pi.records()


def hostile(journal):
    text = HOSTILE + "\x1b[31m\u202e" + UNBROKEN
    pi = SimulatedSession(journal, "hostile", cwd=text, max_iterations=1)
    pi.plan(Check(text, text), protect=(text,))
    pi.command("goal start", text)
    pi.outage(5, error=f"503 {text}")
    for _ in range(2):
        pi.iterate({text: failing(text)}, tampered=(Change(text, "added"),))
    return pi.records()


def chat(journal):
    """Two seconds with no goal, on a model with no price."""
    pi = SimulatedSession(journal, "chat", mode="tui")
    pi.work(seconds=2, cost=0)
    pi.stop()
    return pi.records()


def waiting(journal):
    pi = SimulatedSession(journal, "waiting")
    pi.plan("tests")
    pi.command("goal start", "Mend it")
    error = f.TurnEnded(stop_reason="error", error="503")
    for fact in (f.AgentStarted(), f.TurnStarted(), error, f.AgentEnded(), f.AgentStopped()):
        pi.see(fact, after=1)
    return pi.records()
