"""Java and its neighbours: Maven, Gradle and sbt."""

import re

from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, Manifest, Project, TaskRunner, Toolchain, calls_like
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.test_results.line_reader import LineReader

_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_GRADLE_CACHES = (".tmp", "caches", "daemon", "jdks", "native", "notifications", "workers", "wrapper")


class MavenReader(LineReader):
    """Reads the one thing that Maven's reports do not say: that modules were left out after one failed."""

    lines = r"\[INFO\] (?:(?P<summary>Reactor Summary)|\S.{0,200} SKIPPED$)"
    _in_summary = False  # Any program may log such a line.

    def take(self, line: re.Match[str]) -> None:
        if line["summary"]:
            self._in_summary = True
        elif self._in_summary:
            self.seen = self.results.cut_short = True


def _reports(call: str, _: Version) -> str | None:
    """Gradle writes none for tests that it finds up to date."""
    if re.search(r"\bmvnw? ", call):
        return "**/target/*-reports/TEST-*.xml"
    return "**/build/test-results/**/TEST-*.xml" if re.search(r"\bgradlew? .*\bclean(Test)? ", call) else None


def _stops_at_a_subproject(call: str, files: Version) -> bool:
    return bool(re.search(r"\bgradlew? [^:]*$", call)) and " --continue" not in call and _has_subprojects(files)


def _has_subprojects(files: Version) -> bool:
    return bool(re.search(r"(?m)^(?![ \t]*//).*\binclude[ (]", files.texts(*_SETTINGS)))


def _find(project: Project) -> Toolchain | None:
    if project.has("pom.xml"):
        return Toolchain("maven", {"tests": f"{'./mvnw' if project.has('mvnw') else 'mvn'} -B test"})
    if not project.has("build.gradle", "build.gradle.kts", *_SETTINGS):
        return None
    command = f"{'./gradlew' if project.has('gradlew') else 'gradle'} cleanTest test"
    return Toolchain("gradle", {"tests": command + " --continue" * _has_subprojects(project)})


JVM = Ecosystem(
    "jvm",
    suffixes="java kt kts scala groovy",
    linters="checkstyle, ktlint, detekt, mvn, mvnw, gradle, gradlew, sbt",  # A build's plugins may lint in any task.
    tasks=(
        TaskRunner("mvn, mvnw", test_tasks="verify"),
        TaskRunner("gradle, gradlew", test_tasks="check"),
        TaskRunner("sbt"),
    ),
    test_names=r".*(Tests?|Spec|IT)\.(java|kt|scala|groovy)",
    configuration={
        "test": r"\.mvn/(maven|jvm)\.config|gradle\.properties|junit-platform\.properties|testng\.xml",
        "lint": r"checkstyle[^/]*\.xml|detekt\.yml",
    },
    manifests=(
        Manifest(
            r"pom\.xml",
            passages={
                "test": r"(?:surefire|failsafe)-plugin.*?</plugin>|<(?:skip\w*|maven\.test|test\w*)\b[^<]*",
                "lint": r"(?:checkstyle|pmd|spotbugs|spotless)-(?:maven-)?plugin.*?</plugin>",
            },
        ),
        Manifest(
            r"build\.gradle(\.kts)?",
            passages={
                "test": r"^[^\n]*\b[tT]est\b[^\n]*\{[^\n]*\}|^[^\n]*\b[tT]est\b[^\n]*\{.*?^\}"
                r"|^\s*(?:tasks\.)?test\.[^\n]*"
            },
        ),
    ),
    caches=".gradle",
    home_caches={
        "mvn": "~/.m2/repository/, ~/.m2/wrapper/",
        "gradle": ", ".join(f"${{GRADLE_USER_HOME:-~/.gradle}}/{name}/" for name in _GRADLE_CACHES),
        "sbt": "~/.ivy2/cache/, ~/.sbt/boot/",
    },
    settings_folders=".mvn",
    build_folders={"target": r"pom\.xml", "build": r"build\.gradle(\.kts)?"},
    test_definition=r"@Test\b",
    suppressions=r"@(?:file:)?Suppress\w*|NOPMD|CHECKSTYLE:OFF|ktlint-disable",
    readers=(MavenReader,),
    reports=_reports,
    stops_early=_stops_at_a_subproject,
    cause_lines=r"^\[ERROR\] +\S+:\[?\d",
    library_frames=r"org\.junit|java\.base",
    find=_find,
    rewrites=calls_like(r"\b(spotless(Apply|:apply)|ktlintFormat|ktlint.* (-F|--format))\b"),
)
