"""Go."""

import posixpath
import re
from dataclasses import dataclass, field

import msgspec

from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, Project, Toolchain, calls_like
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.test_results.line_reader import LineReader
from pi_dogged.domain.test_results.results import Outcome, Results

_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class _Event(msgspec.Struct, rename="pascal"):
    package: str = ""
    output: str = ""


class _Package(msgspec.Struct):
    tests: list[tuple[Outcome, str]] = []
    running: set[str] = set()
    is_verbose: bool = False
    ended: bool = False  # Its binary printed a verdict of its own.


@dataclass
class GoReader(LineReader):
    """Reads `go test` with -json, with -v, or with neither, when a package counts as one test."""

    lines = (
        r"=== RUN +(?P<started>\S+)$|.{0,500}?--- (?P<outcome>PASS|FAIL|SKIP): (?P<name>\S+) \([\d.]+s\)$"
        r"|(?P<ended>PASS|FAIL)$"
        r"|(?P<verdict>ok  |FAIL)\t(?P<package>\S+)(?:(?P<unbuilt> \[\w+ failed\])|\t.*)$"
        r'|(?P<event>\{(?:"Time":"[^"\n]*",)?"Action":"output".*\})$'
    )
    _open: dict[str, _Package] = field(default_factory=dict)  # Plain output names a package only at its end.

    def take(self, line: re.Match[str], key: str = "") -> None:
        if line["event"]:
            self._take_event(line)
            return
        package = self._open.setdefault(key, _Package())
        if line["started"]:
            package.running.add(line["started"])
            package.is_verbose, package.ended = True, False
        elif line["outcome"]:
            package.running.discard(line["name"])
            package.tests.append((_OUTCOMES[line["outcome"]], line["name"]))
        elif line["ended"]:
            package.ended = True
        else:
            self._close(self._open.pop(key), line)

    def _take_event(self, line: re.Match[str]) -> None:
        try:
            event = msgspec.json.decode(line["event"], type=_Event)
        except msgspec.DecodeError:
            self.results.cut_short = True
            return
        self.verbose = True
        if (inner := line.re.match("\n" + event.output)) and not inner["event"]:
            self.take(inner, event.package)

    def _close(self, package: _Package, line: re.Match[str]) -> None:
        self.seen, name, is_ok = True, line["package"], line["verdict"] != "FAIL"
        verbose = self.verbose or package.is_verbose
        for outcome, test in package.tests:
            self.results.add(outcome, name, f"{name}::{test}")
        if line["unbuilt"]:
            self.results.unloaded.append(name)
        elif package.running or (not package.ended and (verbose or not is_ok)):
            self.results.cut_short = True
        elif not verbose and is_ok and "[no tests to run]" not in line[0]:
            self.results.add_unnamed("passed", 1)
        elif not verbose and package.tests:  # Its tests that passed are unknown, so the package stands for all.
            del self.results.cases[-len(package.tests) :]
            self.results.add_unnamed("failed", 1)

    def finish(self) -> Results | None:
        self.results.cut_short |= any(package.tests or package.running for package in self._open.values())
        return super().finish()


def _patches(path: str, old: Version, new: Version) -> bool:
    """It runs before the tests, assigns to what is not its own, or repeats a function of an old test that moved."""
    text, function = new.text(path), r"(?m)^func (\w+)\("
    assigned = set(re.findall(r"(?m)(?:^|[{;])\s*(\w+)(?:\.\w+|\[[^\]\n]*\])* = ", text)) - {"_"}
    is_own = r"\b{0}\b[\w, ]*:=|\bvar [\w, ]*\b{0}\b"
    folder = posixpath.dirname(path)
    beside = (each for each in old.paths if each.endswith("_test.go") and posixpath.dirname(each) == folder)
    taken = {"TestMain", "init", *re.findall(function, old.texts(*beside))} if path.endswith("_test.go") else set()
    return (
        "\nvar _ = " in text
        or any(not re.search(is_own.format(name), text) for name in assigned)
        or not taken.isdisjoint(re.findall(function, text))
    )


def _find(project: Project) -> Toolchain | None:
    return Toolchain("go", {"tests": "go test ./...", "lint": "go vet ./..."}) if project.has("go.mod") else None


GO = Ecosystem(
    "go",
    suffixes="go",
    runners="go test, gotestsum, ginkgo",
    linters="go vet, go fmt, go build, golangci-lint, staticcheck, gofmt, gofumpt, goimports, revive",
    runners_take_source=True,
    configuration={"lint": r"\.golangci\.\w+|staticcheck\.conf|revive\.toml"},
    home_caches={"go": "${GOPATH:-~/go}/pkg/, ${GOMODCACHE:-}/, ${GOCACHE:-}/"},
    test_definition=r"^func Test",
    suppressions=r"//\s*(?:nolint|lint:(?:file-)?ignore|#nosec|revive:disable)",
    runner_marks=r"testing\.Testing\(\)|Lookup\(\"test\.",
    patches=_patches,
    readers=(GoReader,),
    # `go env` knows the flags that were set with `go env -w`. Commands other than `go test` ignore this one.
    verbose='dogged_go=$(go env GOFLAGS 2>/dev/null) && export GOFLAGS="${dogged_go:+$dogged_go }-test.v"',
    cause_lines=r"^\s*panic: ",
    temporary_names=r"go-build\d+",
    find=_find,
    rewrites=calls_like(r"\bgo (fmt|fix|generate|mod tidy(?! -diff))\b|\b(gofmt|gofumpt|goimports)\b.* -w\b"),
)
