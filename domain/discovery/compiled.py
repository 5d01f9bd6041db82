"""Cargo, Go, Maven and Gradle, which fetch what they need by themselves."""

import re
from collections.abc import Iterator

from pi_dogged.domain.discovery.project import GRADLE_SETTINGS, Project, Toolchain


def find(project: Project) -> Iterator[Toolchain]:
    if project.has("Cargo.toml"):
        scope = " --workspace" if "[workspace]" in project.text("Cargo.toml") else ""
        # Or cargo would stop at the first test binary that fails, and hide the rest.
        rust = Toolchain("rust", {"tests": f"cargo test{scope} --no-fail-fast"})
        if "cargo-clippy" in project.programs:
            rust.commands["lint"] = f"cargo clippy{scope} -- -D warnings"
        yield rust
    if project.has("go.mod"):
        yield Toolchain("go", {"tests": "go test ./...", "lint": "go vet ./..."})
    if project.has("pom.xml"):
        yield Toolchain("maven", {"tests": f"{'./mvnw' if project.has('mvnw') else 'mvn'} -B test"})
    elif project.has("build.gradle", "build.gradle.kts", *GRADLE_SETTINGS):
        # Without cleanTest, tests that are up to date write no report.
        command = f"{'./gradlew' if project.has('gradlew') else 'gradle'} cleanTest test"
        yield Toolchain("gradle", {"tests": command + " --continue" * has_subprojects(project)})


def has_subprojects(project: Project) -> bool:
    return bool(re.search(r"(?m)^(?![ \t]*//).*\binclude[ (]", project.text(*GRADLE_SETTINGS)))
