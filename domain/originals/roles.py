"""What a file is for, as far as its path tells."""

import re

from pi_dogged.domain.ecosystems import ECOSYSTEMS, any_of, ecosystem_of
from pi_dogged.domain.ecosystems.ecosystem import Manifest, Use

_CONFIGURATION = {
    Use(purpose, each.name): names for each in ECOSYSTEMS for purpose, names in each.configuration.items()
}
_ANY_CONFIGURATION = re.compile(rf"(?:[^/]*/)?(?:{any_of(_CONFIGURATION.values())})")
_MANIFESTS = [(manifest, each.name) for each in ECOSYSTEMS for manifest in each.manifests]
_ANY_MANIFEST = re.compile(any_of(manifest.names for manifest, _ in _MANIFESTS))
_STAND_IN = re.compile(any_of(each.stand_ins for each in ECOSYSTEMS))
_OWN_TEST_NAME = re.compile(any_of(each.test_names for each in ECOSYSTEMS))
_TEST_NAME = re.compile(
    r"test_.*\.\w+|.*[_.-](tests?|spec)\.\w+|.*\.(test|spec|cy|test-d)\..*"
    r"|(tests?|test-.*)\.(py|[cm]?[jt]s|sh|rb|rs|c|cpp)"
)
_EXPECTED_NAME = re.compile(r".*\.(snap|snapshot|ambr|golden|expected|approved\.\w+)|(expected|golden)([_.-].*)?")
_DATA_FOLDERS = r"_*(fixtures?|snapshots?|goldens?|test[_-]?(data|cases|files)|expected|cassettes)_*|[^/]*-snapshots"
_DATA_FOLDER = re.compile(rf"(?:^|/)(?:{_DATA_FOLDERS})/")
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:_*(\w+[_-])?[tT]ests?_*|specs?|e2e|test[_-]?(utils?|helpers?|support)|\w+Test|__snapshots__"
    rf"|_*fixtures_*|test[_-]?(data|cases|files)|{any_of(each.test_folders for each in ECOSYSTEMS)})/"
)


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def language_of(path: str) -> str | None:
    return ecosystem.name if (ecosystem := ecosystem_of(path)) else None


def configures(path: str) -> tuple[Use, ...]:
    if not _ANY_CONFIGURATION.fullmatch("/".join(path.split("/")[-2:])):
        return ()
    return tuple(use for use, names in _CONFIGURATION.items() if re.search(rf"(?:^|/)(?:{names})\Z", path))


def shadows_a_tool(path: str) -> bool:
    return bool(_STAND_IN.fullmatch(path))


def is_manifest(path: str) -> bool:
    return bool(_ANY_MANIFEST.fullmatch(name_of(path)))


def manifest_of(path: str) -> tuple[Manifest, str]:
    """With its language."""
    return next(each for each in _MANIFESTS if re.fullmatch(each[0].names, name_of(path)))


def has_test_name(path: str) -> bool:
    name = name_of(path)
    return bool(_OWN_TEST_NAME.fullmatch(name) or (ecosystem_of(name) and _TEST_NAME.fullmatch(name)))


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
