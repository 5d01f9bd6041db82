"""Runs as `sitecustomize` in every Python of a check, and logs what pytest and unittest do.

It is for Python 3.7 and later, and imports nothing that a project could shadow or mock. It only watches, unless the
run is one of ours on another tree, and has a selection.
"""

from __future__ import annotations

import atexit
import os
import sys
import time
from _json import encode_basestring_ascii as quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SCRATCH, ROOT = os.environ.get("DOGGED_PROBES", ""), os.environ.get("DOGGED_PROBES_ROOT", "")
OURS = ("DOGGED_PROBES", "DOGGED_PROBES_ROOT", "PYTHONPATH", "NODE_OPTIONS")
SKIPPED_PART = " (a skipped subtest)"  # As in domain/test_results/matching.py.
write, relative, process_id = os.write, os.path.relpath, os.getpid


class Log:
    """One run. While it lasts the probes are out of the environment, so runners that tests call are left alone."""

    active: Log | None = None
    was_opened = False

    def __init__(self, runner: str) -> None:
        name = f"{SCRATCH}/logs/{time.time_ns()}-{process_id()}"
        self.file, self.process = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), process_id()
        self.hidden = {name: os.environ.pop(name) for name in OURS if name in os.environ}
        node = f'--require "{SCRATCH}/node_modules/probe.cjs"'
        for name, ours, gap in (("PYTHONPATH", f"{SCRATCH}/python", ":"), ("NODE_OPTIONS", node, " ")):
            value = self.hidden.get(name, ours)
            if value != ours:
                os.environ[name] = value.replace(ours + gap, "").replace(gap + ours, "")
        Log.active, Log.was_opened = self, True
        self.add("runner", "", runner)

    @classmethod
    def open(cls, runner: str) -> Log | None:
        return cls(runner) if not cls.active and os.access(f"{SCRATCH}/logs", os.W_OK) else None

    def add(self, kind: str, place: str = "", name: str = "") -> None:
        texts = (quoted(text[:1000].encode(errors="replace").decode()) for text in (kind, place, name))
        try:
            if process_id() == self.process:
                write(self.file, f"[{','.join(texts)}]\n".encode())
        except OSError:  # A full disk leaves a log with no end, and must not fail a test.
            pass

    def close(self) -> None:
        os.environ.update(self.hidden)
        Log.active = None


def selection(name: str) -> list[str]:
    try:
        with open(f"{SCRATCH}/{name}", encoding="utf-8") as file:  # noqa: PTH123
            return file.read().splitlines()
    except OSError:
        return []


class PytestPlugin:
    def __init__(self, log: Log) -> None:
        self.log, self.folder, self.crashed = log, "", False
        self.reports: dict[str, list[tuple[bool, str]]] = {}  # Whether each is of a subtest, and its outcome.
        self.finished: set[str] = set()

    def add(self, kind: str, node: str) -> None:
        self.log.add(kind, self.folder + node.partition("::")[0], self.folder + node)

    def pytest_sessionstart(self, session: Any) -> None:
        folder = relative(str(getattr(session.config, "rootpath", None) or session.config.rootdir), ROOT)
        self.folder = "" if folder.startswith(".") else folder + "/"

    def pytest_configure(self, config: Any) -> None:
        root, files = str(getattr(config, "rootpath", None) or config.rootdir), selection("spared_files")
        names = [f"{file}::" for file in files] + selection("spared_tests")
        parts = (name.partition("::") for name in names)
        nodes = [relative(f"{ROOT}/{file}", root) + gap + test for file, gap, test in parts]
        for option, values in (("ignore", [f"{ROOT}/{file}" for file in files]), ("deselect", nodes)):
            if values:
                setattr(config.option, option, [*(getattr(config.option, option) or ()), *values])
                given = config.invocation_params  # From which xdist starts its workers.
                object.__setattr__(given, "args", (*(f"--{option}={each}" for each in values), *given.args))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.add("unloaded" if report.failed else "skipped", report.nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        node, crashed = report.nodeid, report.when == "???"  # As xdist reports a worker's death.
        if report.when == "call" or not report.passed:
            self.reports.setdefault(node, []).append((hasattr(report, "context"), report.outcome))
        if report.when != "teardown" and not crashed:
            return
        self.crashed |= crashed
        reports = self.reports.pop(node, [])
        own = [outcome for is_part, outcome in reports if not is_part]
        if own and set(own) <= {"passed", "failed", "skipped"}:  # Not a try that will be repeated.
            self.finished.add(node)
            self.add("failed" if any(outcome == "failed" for _, outcome in reports) else own[-1], node)
            for _ in range(reports.count((True, "skipped"))):
                self.add("skipped", node + SKIPPED_PART)

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if exitstatus == 5 and selection("files"):  # They are for another of the check's commands.
            session.exitstatus = 0
        stopped = self.crashed or session.shouldfail or session.shouldstop or exitstatus not in (0, 1, 5)
        if not stopped and len(self.finished) >= session.testscollected:
            self.log.add("end")


def watch_pytest(module: Any) -> None:
    original = module.Config.__init__

    def init(config: Any, *arguments: Any, **options: Any) -> None:
        original(config, *arguments, **options)
        log = Log.open("pytest")
        if log:
            config.pluginmanager.register(PytestPlugin(log), "dogged-probe")
            config.add_cleanup(log.close)

    module.Config.__init__ = init


def watch_unittest(module: Any) -> None:
    start, run = module.TestProgram.__init__, module.TextTestRunner.run
    running: list[Any] = []
    program: list[Log] = []

    def init(*arguments: Any, **options: Any) -> None:
        log = Log.open("unittest")  # Already here, since loading the tests may fail.
        program.extend([log] if log else [])
        try:
            start(*arguments, **options)
        finally:
            if log:
                program.pop().close()

    def run_tests(runner: Any, test: Any) -> Any:
        log = None if running else program[0] if program else Log.open("unittest")
        if not log:
            return run(runner, test)
        make = runner._makeResult
        runner._makeResult = lambda: watch_result(make(), log)
        running.append(runner)
        try:
            result = run(runner, test)
            if not result.shouldStop:
                log.add("end")
            return result
        finally:
            del running[:], runner._makeResult
            if not program:
                log.close()

    module.TestProgram.__init__, module.TextTestRunner.run = init, run_tests


def place_of(test: Any) -> str:
    module: str = type(test).__module__  # A doctest's is not its own.
    place: str = module if test.id().startswith(module) else test.id().rpartition(".")[0]
    return place.replace("__main__", os.path.basename(sys.argv[0])[:-3])  # noqa: PTH119


def watch_result(result: Any, log: Log) -> Any:
    outcomes: dict[str, str] = {}

    def note(method: str, test: Any, *details: Any) -> None:
        name, outcome = getattr(test, "test_case", test).id(), methods[method]
        if name.startswith("unittest.loader._FailedTest."):
            log.add("unloaded", name.split(".", 3)[3])
        elif type(test).__name__ == "_ErrorHolder":  # As in "setUpClass (module.Class)".
            log.add("unloaded" if outcome == "failed" else "skipped", name.partition("(")[2][:-1], name)
        elif method == "addSkip" and hasattr(test, "test_case"):  # No success is reported for the test as a whole.
            outcomes.setdefault(name, "passed")
            log.add("skipped", place_of(test.test_case), name + SKIPPED_PART)
        elif method == "stopTest":
            log.add(outcomes.pop(name, outcome), place_of(test), name)
        elif outcomes.get(name) != "failed" and not (method == "addSubTest" and details[1] is None):
            outcomes[name] = outcome

    def watched(method: str, original: Any) -> Any:
        def call(test: Any, *details: Any, **options: Any) -> Any:
            note(method, test, *details, *options.values())
            return original(test, *details, **options)

        return call

    methods = dict.fromkeys(("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"), "failed")
    methods.update(addSuccess="passed", addSkip="skipped", addExpectedFailure="skipped", stopTest="skipped")
    for method in methods:
        if hasattr(result, method):
            setattr(result, method, watched(method, getattr(result, method)))
    return result


class AfterImport:
    """Calls a watcher when its module has been imported, so that no Python imports a runner for our sake."""

    watchers = {"_pytest.config": watch_pytest, "unittest": watch_unittest}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.watchers:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and type(spec.loader).__name__ == "SourceFileLoader":
            execute = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                execute(module)
                if hasattr(module, "Config") or hasattr(module, "TestProgram"):
                    self.watchers[name](module)

            spec.loader.exec_module = exec_module
        return spec


def note_failed_script() -> None:
    """A script of tests that dies on an import never reaches its call of unittest."""
    script = sys.argv[0]
    if hasattr(sys, "last_value") and not Log.was_opened and os.path.isfile(script):  # noqa: PTH113
        with open(script, "rb") as file:  # noqa: PTH123
            if b"unittest.main(" in file.read():
                Log.open("unittest")


def run_displaced_sitecustomize() -> None:
    ours = sys.modules.pop("sitecustomize")
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(ours.__file__ or "")]  # noqa: PTH120
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


if __name__ == "dogged_probe":
    if SCRATCH:
        sys.meta_path.insert(0, AfterImport())
        atexit.register(note_failed_script)
    run_displaced_sitecustomize()
