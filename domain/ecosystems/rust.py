"""Rust: cargo and nextest."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pi_dogged.domain.ecosystems.ecosystem import (
    Ecosystem,
    InlineTest,
    Manifest,
    Project,
    Toolchain,
    calls_like,
    up_to_its_end,
)
from pi_dogged.domain.test_results.line_reader import LineReader
from pi_dogged.domain.test_results.results import Outcome, Results

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_LITERAL = r"""r(#+)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\])'(?#A character, not a lifetime.)"""
_ITEM = (
    r"((?:#\[(?:[^\[\]]|\[[^\]]*\])*+\]\s*+(?://.*\s*)*+)*+)"
    r"(?:pub\S* )?(?:async )?\b(?:fn|const|static|macro_rules!) (\w+)"
)
_DOCUMENTED = r"(?m)((?:^[ \t]*//[/!].*\n)+)(?:\s*#\[.*\n)*(.*)"
_NAME = r"\b(?:fn|struct|enum|trait|mod|type|static|macro_rules!|const(?! fn)|impl(?:<.*?>)?) (\w+)"


class CargoReader(LineReader):
    """Stable Rust has no machine-readable report."""

    replaced_by = ("nextest",)  # It repeats this output for each failure.
    lines = (
        r" +Running (?:unittests )?(?P<file>\S+) \(.*/(?P<target>[^/\n]+)-[0-9a-f]+\)$| +(?P<docs>Doc-tests) "
        r"|running (?P<planned>\d{1,9}) tests?$"
        r"|test (?P<name>.+?)(?: - should panic)? \.\.\. (?P<outcome>ok|FAILED|ignored)?"
        r"|(?P<late_outcome>ok|FAILED)$|(?P<output>failures|successes):$"
        r"|test result: \w+\. (?P<ok>\d{1,9}) passed; (?P<FAILED>\d{1,9}) failed; (?P<ignored>\d{1,9}) ignored"
        r"|error: (?:(?P<stopped>test failed), to rerun|(?P<went_on>\d+ targets? failed)"
        r"|(?P<unbuilt>could not compile))"
    )
    _file = _target = _name = ""
    _first: int | None = None  # Where the running binary's tests begin.
    _in_output = _stopped = False

    def take(self, line: re.Match[str]) -> None:
        if line["ok"]:
            self._close(line)
        elif line["stopped"] or line["went_on"] or line["unbuilt"]:
            self.seen, self._stopped = True, not line["went_on"]
        elif self._in_output:
            return
        elif line["file"] or line["docs"]:
            self._file, self._target = line["file"] or "", line["target"] or ""
        elif line["planned"]:
            self.results.cut_short |= self._first is not None
            self.seen, self._first = True, len(self.results.cases)
        elif self._first is not None:
            self._in_output, self._name = bool(line["output"]), line["name"] or self._name
            if self._name and (outcome := line["outcome"] or line["late_outcome"]):
                self._add(_OUTCOMES[outcome])

    def _add(self, outcome: Outcome) -> None:
        name, self._name = self._name, ""
        if " - " in name:  # A doctest, whose line moves with every edit above it.
            self.results.add(outcome, name.partition(" - ")[0], re.sub(r" ?\(line \d+\)", "", name))
        else:
            self.results.add(outcome, self._file, f"{self._target}::{name}" if self._target else name)

    def _close(self, totals: re.Match[str]) -> None:
        if self._first is not None:
            named = [case.outcome for case in self.results.cases[self._first :]]
            for word, outcome in _OUTCOMES.items():
                self.results.add_unnamed(outcome, int(totals[word]) - named.count(outcome))
        self._first, self._in_output = None, False

    def finish(self) -> Results | None:
        self.results.cut_short |= self._stopped or self._first is not None
        return super().finish()


@dataclass
class NextestReader(LineReader):
    runner = "nextest"
    lines = (
        r" +(?:TRY \d+ )?(?P<status>PASS|LEAK|FAIL|TIMEOUT|SIG[A-Z]+) \[ *[\d.]+s\] (?:\([^)\n]*\) )?"
        r"(?P<binary>\S+) +(?P<name>\S+)$| +(?P<began>Starting \d+ tests? across)"
        r"| +Summary \[ *[\d.]+s\] (?P<ran>\d{1,9})(?P<of>/\d+)? tests? run: (?P<passed>\d{1,9}) passed"
    )
    _last: dict[tuple[str, str], Outcome] = field(default_factory=dict)  # A failure is printed again, or retried.
    _summary: re.Match[str] | None = None

    def take(self, line: re.Match[str]) -> None:
        if line["status"]:
            self._last[line["binary"], line["name"]] = "passed" if line["status"] in ("PASS", "LEAK") else "failed"
        elif line["ran"]:
            self._summary = line
        elif self.seen:
            self._close()
        self.seen = True

    def _close(self) -> None:
        for (binary, name), outcome in self._last.items():
            self.results.add(outcome, binary.rpartition("::")[2], f"{binary}::{name}")
        if totals := self._summary:  # Its status level may leave tests unnamed.
            named, passed = list(self._last.values()), int(totals["passed"])
            self.results.add_unnamed("passed", passed - named.count("passed"))
            self.results.add_unnamed("failed", int(totals["ran"]) - passed - named.count("failed"))
        self.results.cut_short |= not totals or bool(totals["of"])
        self._last, self._summary = {}, None

    def finish(self) -> Results | None:
        self._close()
        return super().finish()


def _inline_tests(text: str) -> Iterator[InlineTest]:
    """A test comes with the helpers and constants that it names: an expected value may be in one."""
    module = re.search(r"#\[cfg\(test\)\]\s*(pub )?mod \w+\s*\{", text)
    tests, helpers = [], {}
    for item in re.finditer(_ITEM, text if "test" in text else ""):
        if re.search(r"#\[(\w+::)*(rs)?test", item[1]):
            tests.append((item[2], up_to_its_end(_LITERAL, text, item.start(), "};")))
        elif module and item.start() > module.start():
            helpers[item[2]] = up_to_its_end(_LITERAL, text, item.start(), "};")
    for name, body in tests:
        yield name, (" ".join([body, *(helpers[word] for word in sorted(helpers.keys() & body.split()))]),)
    for comment, line in re.findall(_DOCUMENTED, text):
        named = None if comment.lstrip().startswith("//!") else re.search(_NAME, line)
        for block in re.findall(r"(?s)```.*?```", re.sub(r"(?m)^\s*//[/!]", "", comment)):
            yield named[1] if named else "", ("".join(block.split()),)


def _names_inline_test(failed: str, path: str, name: str) -> bool:
    module = posixpath.basename(path.removesuffix("/mod.rs")).partition(".")[0]
    place, is_doctest, item = f"{failed} ".partition(".rs - ")
    if is_doctest:
        item = re.sub(r"<.*>", "", item).strip().rpartition("::")[2]
        return f"{place}.rs".endswith(posixpath.basename(path)) and item in (name, name or module)
    words = re.findall(r"\w+", failed)
    return words[-1:] == [name] and (module in ("lib", "main") or module in words)


def _find(project: Project) -> Toolchain | None:
    if not project.has("Cargo.toml"):
        return None
    scope = " --workspace" if "[workspace]" in project.text("Cargo.toml") else ""
    # Or cargo would stop at the first test binary that fails, and hide the rest.
    found = Toolchain("rust", {"tests": f"cargo test{scope} --no-fail-fast"})
    if project.has_program("cargo-clippy"):
        found.commands["lint"] = f"cargo clippy{scope} -- -D warnings"
    return found


_TOOLCHAIN_SETTINGS = r"\.cargo/config(\.toml)?|rust-toolchain(\.toml)?"

RUST = Ecosystem(
    "rust",
    suffixes="rs",
    runners="cargo test, cargo t, cargo nextest, cargo llvm-cov, cargo tarpaulin, cargo-nextest",
    linters="cargo clippy, cargo fmt, cargo check, cargo build, cargo doc, cargo-clippy, rustfmt",
    runners_take_source=True,
    configuration={
        "test": rf"{_TOOLCHAIN_SETTINGS}|nextest\.toml",
        "lint": rf"{_TOOLCHAIN_SETTINGS}|\.?(clippy|rustfmt)\.toml",
    },
    manifests=(
        Manifest(
            r"Cargo\.toml",
            keys={
                "test": "test, lib.test, lib.doctest, lib.harness, package.autotests, profile.test, workspace.exclude,"
                " profile.dev.overflow-checks, profile.dev.debug-assertions, workspace.default-members",
                "lint": "lints, workspace.lints",
            },
        ),
    ),
    home_caches={
        "cargo": "${CARGO_HOME:-~/.cargo}/registry/, ${CARGO_HOME:-~/.cargo}/git/, ${CARGO_TARGET_DIR:-}/,"
        " ${CARGO_HOME:-~/.cargo}/.package-cache, ${CARGO_HOME:-~/.cargo}/.package-cache-mutate"
    },
    settings_folders=".cargo",
    build_folders={"target": r"Cargo\.toml"},
    test_definition=r"#\[(?:\w+::)?test\b|^\s*//[/!] ```",
    suppressions=r"#!?\[\s*(?:cfg_attr\(.*)?(?:allow|expect)\s*\(|#!?\[rustfmt::skip",
    runner_marks=r"cfg!\(test\)|cfg\(not\(test\)\)|macro_rules! *assert(?:_eq|_ne)?\b",
    inline_tests=_inline_tests,
    names_inline_test=_names_inline_test,
    readers=(CargoReader, NextestReader),
    failure_lines=r"^---- .{1,200} ----$",
    cause_lines=r"\bpanicked at\b|overflowed its stack",
    library_frames="/rustc/",
    find=_find,
    rewrites=calls_like(r"\b(cargo( \+\S+)? (fmt|fix)|rustfmt)\b(?!.* --check)"),
)
