"""Which files a pin takes in."""

import pytest

from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files import pins
from pi_dogged.infra.files.pins import changes, fingerprints, pin


@pytest.fixture
def pinned_paths(store):
    """Pins, then edits every file, to see which are reported."""

    def pinned_paths(project, globs):
        pinned = pin(project.path, globs, store)
        project.write({name: text + "\n# edited" for name, text in project.files().items()})
        paths = [change.path for change in changes(project.path, globs, pinned.id, store)]
        assert pinned.files == len(paths)
        return paths

    return pinned_paths


LAYOUT = ["Makefile", "app/[id]/page.ts", "lib/Makefile", "lib/tests/b.js", "tests/a.py", "tests/deep/c.py"]


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("tests", ["lib/tests/b.js", "tests/a.py", "tests/deep/c.py"]),
        ("tests/", ["lib/tests/b.js", "tests/a.py", "tests/deep/c.py"]),
        ("./tests", ["tests/a.py", "tests/deep/c.py"]),
        ("tests/**", ["tests/a.py", "tests/deep/c.py"]),
        ("tests/*.py", ["tests/a.py"]),
        ("tests/**/*.py", ["tests/a.py", "tests/deep/c.py"]),
        ("*/tests/*", ["lib/tests/b.js"]),
        ("**/deep/*.py", ["tests/deep/c.py"]),
        ("*.{js,ts}", ["app/[id]/page.ts", "lib/tests/b.js"]),
        ("Makefile", ["Makefile", "lib/Makefile"]),
        ("./Makefile", ["Makefile"]),
        ("Makefile/", []),
        ("app/[id]/*.ts", ["app/[id]/page.ts"]),
        ("[ab].*", ["lib/tests/b.js", "tests/a.py"]),
        (".", LAYOUT),
        ("**", LAYOUT),
        ("*", LAYOUT),
    ],
)
def test_globs_select_what_users_expect(project, pinned_paths, glob, expected):
    assert pinned_paths(project.write(dict.fromkeys(LAYOUT, "")), [glob]) == expected


def test_tool_caches_and_virtualenvs_are_left_out(project, pinned_paths):
    caches = ["t/__pycache__/a.pyc", "t/.DS_Store", "node_modules/x/a.js", "env/pyvenv.cfg", "env/bin/python"]
    assert pinned_paths(project.write(dict.fromkeys([*caches, "t/a.py"], "")), ["**"]) == ["t/a.py"]


def test_ignore_rules_of_every_level_apply(repo, home, pinned_paths):
    home.write({".config/git/ignore": "*.global\n"})
    repo.write({".gitignore": "*.top\n/pkg/t/anchored\n", ".git/info/exclude": "*.local\n"})
    package = repo.folder("pkg").write({"t/.gitignore": "\ufeff*.near\r\n!keep.top\r\n"})
    package.write({f"t/{name}": "" for name in ["a.global", "a.top", "a.local", "a.near", "anchored"]})
    package.write({"t/keep.top": "", "t/a.py": ""})
    assert pinned_paths(package, ["t"]) == ["t/.gitignore", "t/a.py", "t/keep.top"]


def test_a_configured_excludes_file_applies(repo, home, pinned_paths):
    home.write({"ignores": "*.log\n"})
    repo.git("config", "core.excludesFile", "~/ignores")
    assert pinned_paths(repo.write({"t/a.log": "", "t/a.py": ""}), ["t"]) == ["t/a.py"]


@pytest.mark.parametrize(
    "rules",
    [
        "*\n!*/\n!*.py",
        "a/\n!a/x.py",
        "a/*\n!a/b",
        "a/**\n!a/x.py",
        "a/**/y.*",
        "**/b",
        "/x.py  \nb/",
        "*.txt\n!/a",
        "[\nx.[o-q]y\n\\#z\n#c",
        "**/",
        "/*\n!/a/",
    ],
)
def test_ignore_rules_mean_what_they_mean_to_git(repo, pinned_paths, rules):
    repo.write(dict.fromkeys(["x.py", "b", "#z", "#c", "a/x.py", "a/x.txt", "a/b/y.py", "a/b/y.txt"], ""))
    repo.write({".gitignore": rules})
    expected = sorted(repo.git("ls-files", "--others", "--exclude-standard").splitlines())
    assert pinned_paths(repo, ["**"]) == expected


def test_tracked_files_count_though_a_rule_matches_them(repo, pinned_paths):
    repo.commit({".gitignore": "out/\n*.log\n", "t/out/deep/golden": "", "t/expected.log": ""})
    repo.write({"t/out/deep/scratch": "", "t/run.log": ""})
    assert pinned_paths(repo, ["t/**"]) == ["t/expected.log", "t/out/deep/golden"]


def test_a_file_named_outright_counts_though_ignored_or_in_a_cache(repo, pinned_paths):
    repo.write({".gitignore": ".env*\n", ".env": "", ".env.local": "", "node_modules/x/a.js": ""})
    assert pinned_paths(repo, [".env", ".env.*", "node_modules/x/a.js"]) == [".env", "node_modules/x/a.js"]


def test_a_project_inside_an_ignored_folder_is_still_protected(repo, pinned_paths):
    repo.write({".gitignore": "*\n"})
    assert pinned_paths(repo.folder("side").write({"t/a.py": ""}), ["t"]) == ["t/a.py"]


def test_an_empty_folder_outside_git_needs_no_subprocess(project, store, no_subprocesses):
    pinned = pin(project.path, ["*.py"], store)
    assert (pinned.files, len(pinned.id)) == (0, 26)


def test_folders_that_cannot_match_are_not_walked(repo, store, monkeypatch):
    monkeypatch.setattr(pins, "MOST_ENTRIES", 15)
    repo.write({f"{folder}/{n}": "" for folder in ["src", "t/out", "t/node_modules"] for n in range(20)})
    repo.write({".gitignore": "out\n", "t/a.py": ""})
    assert pin(repo.path, ["t/**/*.py"], store).files == 1
    with pytest.raises(FilesError, match="over 15 files and folders to search"):
        pin(repo.path, ["*.py"], store)


def test_too_much_content_is_refused(project, store):
    with (project / "huge.bin").open("wb") as file:
        file.truncate(501_000_000)
    with pytest.raises(FilesError, match="the matching files hold over 500 MB"):
        pin(project.path, ["*.bin"], store)


def test_a_search_that_takes_too_long_is_refused(project, store, monkeypatch):
    assert pin(project.write({"test.sh": ""}).path, ["*.sh"], store).files == 1
    monkeypatch.setattr(pins, "SECONDS", -1)
    with pytest.raises(FilesError, match="takes over -1 seconds"):
        pin(project.path, ["*.py"], store)


def test_bad_globs_and_missing_folders_are_explained(project, store):
    with pytest.raises(FilesError, match=r"the glob '\.\./x' leaves the project"):
        pin(project.path, ["../x"], store)
    with pytest.raises(FilesError, match="gone: No such file or directory"):
        pin(project / "gone", ["x"], store)


def test_fingerprints_follow_names_and_contents_only(project):
    first = fingerprints(project.write({"src/a": "1"}).path, ["src"])
    assert fingerprints(project.write({"src/a": "1", "other": "", "src/a.pyc": ""}).path, ["src"]) == first
    project.edit_keeping_size_and_mtime("src/a")
    assert fingerprints(project.path, ["src"]).keys() == first.keys()
    assert fingerprints(project.path, ["src"]) != first
