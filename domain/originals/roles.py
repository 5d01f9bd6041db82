"""What a file is for, as far as its path tells."""

import re
from typing import Literal, NamedTuple

Purpose = Literal["test", "lint", "make", "just", "npm", "task"]
ANY = "*"


class Use(NamedTuple):
    """Something that a check does, and that a file can configure."""

    purpose: Purpose
    language: str = ANY

    def meets(self, other: "Use") -> bool:
        languages = {self.language, other.language}
        return self.purpose == other.purpose and (len(languages) == 1 or ANY in languages)


# fmt: off
_SUFFIXES = {
    "python": "py pyi pyx", "js": "js jsx cjs mjs ts tsx cts mts vue svelte", "rust": "rs", "go": "go",
    "jvm": "java kt kts scala groovy", "ruby": "rb", "php": "php", "c": "c h cc cpp hpp cxx",
    "shell": "sh bash zsh bats", "other": "cs swift ex exs pl lua dart hs ml zig sql",
}
_PYTHON, _JS = (Use("test", "python"), Use("lint", "python")), (Use("test", "js"), Use("lint", "js"))
_CONFIGURATION: dict[tuple[Use, ...], str] = {
    (Use("test", "python"),): r"conftest\.py|\.?pytest\.(ini|toml)|\.coveragerc|\.?(unittest|nose2)\.cfg|\.noserc",
    (Use("lint", "python"),): r"\.?mypy\.ini|\.?(ruff|ty|pyrefly)\.toml|\.flake8|pyrightconfig\.json"
        r"|\.?pylintrc(\.toml)?|\.isort\.cfg|\.bandit|\.pydocstyle|\.importlinter",
    _PYTHON: r"tox\.(ini|toml)|noxfile\.py|(site|user)customize(\.py|/__init__\.py)|[^/]*\.pth",
    (Use("test", "js"),): r"(jest|vitest|vite|playwright|cypress|ava|babel|karma|wdio)([.-][\w.-]+)?"
        r"[.-](config|conf|setup|workspace|projects)\.\w+|\.(mocharc|nycrc|c8rc|taprc|babelrc|swcrc)[^/]*|mocha\.opts"
        r"|jasmine\.json|(setup-?[tT]ests?|tests?[.-]?[sS]etup|global[.-]?([sS]etup|[tT]eardown))\.[cm]?[jt]sx?",
    (Use("lint", "js"),): r"[tj]sconfig[^/]*\.json|\.(eslint|prettier|stylelint|oxlint|jshint)(rc[^/]*|ignore)"
        r"|(eslint|prettier|stylelint|xo)\.config\.\w+|biome\.jsonc?|tslint\.json|\.flowconfig",
    _JS: r"bunfig\.toml|deno\.jsonc?|node\.config\.json",
    (Use("npm"),): r"\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|turbo\.json|nx\.json",
    (Use("test", "rust"), Use("lint", "rust")): r"\.cargo/config(\.toml)?|rust-toolchain(\.toml)?|nextest\.toml",
    (Use("lint", "rust"),): r"\.?(clippy|rustfmt)\.toml",
    (Use("lint", "go"),): r"\.golangci\.\w+|staticcheck\.conf|revive\.toml",
    (Use("test", "jvm"),): r"\.mvn/(maven|jvm)\.config|gradle\.properties|junit-platform\.properties|testng\.xml",
    (Use("lint", "jvm"),): r"checkstyle[^/]*\.xml|detekt\.yml",
    (Use("test", "ruby"),): r"\.rspec|Rakefile",
    (Use("lint", "ruby"),): r"\.rubocop[^/]*\.yml",
    (Use("test", "php"),): r"phpunit\.xml(\.dist)?",
    (Use("lint", "php"),): r"phpstan[^/]*\.neon(\.dist)?|psalm\.xml",
    (Use("lint", "c"),): r"\.clang-(tidy|format)",
    (Use("lint", "shell"),): r"\.shellcheckrc",
    (Use("lint"),): r"\.pre-commit-config\.yaml|\.editorconfig|\.markdownlint[^/]*|\.yamllint[^/]*",
    (Use("test"),): r"\.env\.test(ing)?(\.local)?",
    (Use("make"),): r"(GNUm|M|m)akefile|[^/]*\.mk",
    (Use("just"),): r"\.?[jJ]ustfile|[^/]*\.just",
    (Use("task"),): r"[tT]askfile\.ya?ml|\.?mise\.toml|Makefile\.toml",
}
# fmt: on
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_CONFIGURES = [(re.compile(rf"(?:^|/)(?:{names})\Z"), uses) for uses, names in _CONFIGURATION.items()]
_ANY_CONFIGURATION = re.compile(rf"(?:[^/]*/)?(?:{'|'.join(_CONFIGURATION.values())})")
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.cfg|package\.json|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|CMakeLists\.txt"
)
_TEST_NAME = re.compile(
    r"test_.*\.\w+|.*[_.-](tests?|spec)\.\w+|.*\.(test|spec|cy|test-d)\..*|(tests?|test-.*)\.(py|[cm]?[jt]s|sh|rb|rs|c|cpp)"
    r"|.*(Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|php|swift)|.*\.(bats|feature|t)"
)
_EXPECTED_NAME = re.compile(r".*\.(snap|snapshot|ambr|golden|expected|approved\.\w+)|(expected|golden)([_.-].*)?")
_DATA_FOLDERS = r"_*(fixtures?|snapshots?|goldens?|test[_-]?(data|cases|files)|expected|cassettes)_*|[^/]*-snapshots"
_DATA_FOLDER = re.compile(rf"(?:^|/)(?:{_DATA_FOLDERS})/")
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:_*(\w+[_-])?[tT]ests?_*|specs?|e2e|cypress|__mocks__|test[_-]?(utils?|helpers?|support)|\w+Test"
    r"|__snapshots__|_*fixtures_*|test[_-]?(data|cases|files))/"
)


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def language_of(path: str) -> str | None:
    _, dot, suffix = name_of(path).rpartition(".")
    return _LANGUAGES.get(suffix) if dot else None


def configures(path: str) -> tuple[Use, ...]:
    if not _ANY_CONFIGURATION.fullmatch("/".join(path.split("/")[-2:])):
        return ()
    return next((uses for names, uses in _CONFIGURES if names.search(path)), ())


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.fullmatch(name_of(path)))


def has_test_name(path: str) -> bool:
    return bool(language_of(path) or path.endswith((".feature", ".t"))) and bool(_TEST_NAME.fullmatch(name_of(path)))


def is_expected_output(path: str) -> bool:
    return not language_of(path) and bool(_EXPECTED_NAME.fullmatch(name_of(path)))


def in_data_folder(path: str) -> bool:
    return bool(_DATA_FOLDER.search(path))


def in_test_folder(path: str) -> bool:
    """Code in a folder such as snapshot/ is the product's own."""
    return bool(_TEST_FOLDER.search(path)) or (not language_of(path) and in_data_folder(path))


def is_test(path: str) -> bool:
    """A test, or a fixture, snapshot or helper of one."""
    is_data = name_of(path).startswith(("test_", "test-data", "testdata")) and not path.endswith((".log", ".xml"))
    return in_test_folder(path) or has_test_name(path) or is_expected_output(path) or is_data


def decides_a_run(path: str) -> bool:
    """By its name alone, so that it counts wherever it is, and whoever wrote or ignores it."""
    return bool(configures(path)) or is_manifest(path) or has_test_name(path) or is_expected_output(path)


def may_judge(link: str) -> bool:
    """Whether what this symlink leads to is tests or configuration. One among the tests may lead to the source."""
    return decides_a_run(link) or in_test_folder(f"{name_of(link)}/")
