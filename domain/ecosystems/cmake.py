"""C and C++: CMake and CTest."""

import re
from dataclasses import dataclass, field

from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, Manifest, Project, Toolchain, calls_like
from pi_dogged.domain.test_results.line_reader import LineReader
from pi_dogged.domain.test_results.results import Outcome, Results


@dataclass
class CTestReader(LineReader):
    lines = (
        r"(?:(?P<began>Test project )|(?P<ended>\d+% tests passed|No tests were found)"
        r"| *(?:(?P<done>\d{1,9})/(?P<planned>\d{1,9}) )?Test +#(?P<number>\d+): (?P<name>.{1,500}?) \.*"
        r"(?:\*\*\*|   )(?P<status>\S.*?) +[\d.]+ sec$)"
    )
    _last: dict[int, tuple[Outcome, str]] = field(default_factory=dict)  # By number: `--repeat` runs a test again.
    _planned, _is_running = 0, False

    def take(self, line: re.Match[str]) -> None:
        if line["began"]:
            self._close()
            self.seen = self._is_running = True
        elif line["ended"]:
            self._is_running = False
        elif self._is_running:
            is_skipped = "Skipped" in line["status"] or "Disabled" in line["status"]
            outcome: Outcome = "passed" if line["status"] == "Passed" else "skipped" if is_skipped else "failed"
            self._last[int(line["number"])] = outcome, line["name"]
            self._planned = int(line["planned"] or self._planned)

    def _close(self) -> None:
        for _, (outcome, name) in sorted(self._last.items()):
            self.results.add(outcome, name, name)
        self.results.cut_short |= self._is_running or len(self._last) < self._planned
        self._last, self._planned = {}, 0

    def finish(self) -> Results | None:
        self._close()
        return super().finish()


def _find(project: Project) -> Toolchain | None:
    if not re.search(r"(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)", project.text("CMakeLists.txt")):
        return None
    # CTest builds nothing, and would judge the programs of an earlier build.
    tests = "ctest --test-dir build --output-on-failure --no-tests=error"
    return Toolchain("cmake", {"tests": f"cmake -S . -B build && cmake --build build && {tests}"})


CMAKE = Ecosystem(
    "c",
    suffixes="c h cc cpp hpp cxx",
    runners="ctest",
    linters="clang-tidy, clang-format, cppcheck",
    configuration={
        "test": r"CTest(Custom|Config)\.cmake(\.in)?|CMake(User)?Presets\.json",
        "lint": r"\.clang-(tidy|format)",
    },
    manifests=(
        Manifest(
            r"CMakeLists\.txt",
            passages={
                "test": r"(?i:\b(?:add_test|set_tests_properties|enable_testing|(?:gtest|catch)_\w+)\s*\([^)]*\)"
                r"|\b(?:add_executable|add_subdirectory|set_property|include|option)\s*\([^)]*test[^)]*\))"
                r"|[^\n]*(?:NDEBUG|CMAKE_BUILD_TYPE|BUILD_TESTING|CMAKE_TEST_LAUNCHER|_EMULATOR|assert)[^\n]*"
            },
            new_tests=r"(?i)add_(test|executable)|(gtest|catch)_",
        ),
    ),
    build_folders={"build": r"CMakeLists\.txt"},
    test_definition=r"^\s*TEST(?:_[A-Z]+)?\(",
    suppressions=r"NOLINT|cppcheck-suppress|clang-format off|diagnostic ignored",
    runner_marks=r"CTEST_\w+|# *(?:define +NDEBUG|(?:define|undef) +(?:assert|(?:ASSERT|EXPECT)_\w+))\b",
    readers=(CTestReader,),
    cause_lines="undefined reference|multiple definition",
    find=_find,
    rewrites=calls_like(r"\bclang-format\b.* -i\b|\bclang-tidy\b.* -fix"),
)
