"""The programs that checks call, by what they do."""

from pi_dogged.domain.originals.roles import ANY, Use

# fmt: off
_RUNNERS = {
    "python": "pytest py.test unittest doctest nose2 nosetests tox nox behave",
    "js": "jest vitest mocha ava tap tape jasmine karma playwright cypress uvu",
    "go": "gotestsum ginkgo", "jvm": "mvn mvnw gradle gradlew sbt", "ruby": "rspec rake", "php": "phpunit pest",
    "c": "ctest", "shell": "bats",
}
_LINTERS = {
    "python": "ruff flake8 pylint mypy dmypy pyright basedpyright ty pyrefly black isort pyflakes pycodestyle"
        " pydocstyle bandit lint-imports",
    "js": "eslint tsc vue-tsc tsgo biome prettier oxlint stylelint xo standard tslint jshint svelte-check",
    "rust": "rustfmt cargo-clippy", "go": "golangci-lint staticcheck gofmt revive", "jvm": "checkstyle ktlint detekt",
    "ruby": "rubocop", "php": "phpstan psalm phpcs", "c": "clang-tidy clang-format cppcheck", "shell": "shellcheck",
    ANY: "pre-commit prek",
}
# By program: its language, the words that make it test, and those that make it lint.
_TOOLCHAINS = {
    "cargo": ("rust", "test t nextest llvm-cov tarpaulin", "clippy fmt check build doc"),
    "go": ("go", "test", "vet fmt build"),
    "deno": ("js", "test", "lint check fmt"),
    "bun": ("js", "test", ""),
    "node": ("js", "--test", "--check"),
    "tsx": ("js", "--test", ""),
}
# They run nothing of the project's.
INERT = frozenset({
    "echo", "printf", "test", "[", "[[", "true", "false", ":", "exit", "return", "grep", "egrep", "rg", "cat", "ls",
    "sleep", "set", "export", "unset", "mkdir", "rm", "cp", "mv", "touch", "tee", "head", "tail", "wc", "sort", "sed",
    "awk", "tr", "cut", "git", "cd", "pushd", "popd", "dirname", "pwd", "trap", "fi", "done", "esac", "for", "case",
    "}", "diff", "cmp", "read", "local", "shift", "wait", "date", "chmod", "which", "pip", "pip3", "$",
})
# fmt: on
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "source", "."})
WORKSPACE_RUNNERS = frozenset({"turbo", "lerna", "nx"})
PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p"}) | WORKSPACE_RUNNERS
# Their tasks are not followed one by one: whatever the file mentions may run.
TASK_FILES = {
    "tox": ("tox.ini", "tox.toml"),
    "nox": ("noxfile.py",),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "mise": ("mise.toml", ".mise.toml"),
    **dict.fromkeys(("poe", "hatch", "pdm", "rye", "pixi"), ("pyproject.toml",)),
}
_USES = {
    **{name: Use("test", language) for language, names in _RUNNERS.items() for name in names.split()},
    **{name: Use("lint", language) for language, names in _LINTERS.items() for name in names.split()},
}


def uses_of(program: str, arguments: tuple[str, ...]) -> set[Use]:
    if use := _USES.get(program):
        return {use, Use("lint", "jvm")} if use.language == "jvm" else {use}
    language, testing, linting = _TOOLCHAINS.get(program, (ANY, "", ""))
    if any(word in arguments for word in testing.split()):
        return {Use("test", language)}
    return {Use("lint", language)} if any(word in arguments for word in linting.split()) else set()
