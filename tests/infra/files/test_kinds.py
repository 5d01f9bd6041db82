"""Whatever stands at a path can be replaced by whatever else, and a restore goes both ways."""

import itertools
import os
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rig.checkpoints import preview, restore, snapshot

LEAVES = {
    "file": ("file", "1"),
    "program": ("program", "1"),
    "link to a file": ("link", "{outside}/a"),
    "link to a folder": ("link", "{outside}"),
    "link to a neighbour": ("link", "b"),
    "broken link": ("link", "nowhere"),
}
KINDS = {
    **LEAVES,
    "nothing": None,
    "empty folder": {},
    "folder": {"a": ("file", "2"), "b": {"a": ("file", "3")}, ".gitignore": ("file", "*.log")},
}
NAMES = st.sampled_from(["a", "b", ".gitignore"])
ENTRIES = st.recursive(
    st.sampled_from(list(LEAVES.values())), lambda inner: st.dictionaries(NAMES, inner), max_leaves=6
)
TREES = st.dictionaries(NAMES, ENTRIES)
GIT_KNOWS = ["nothing", "the first", "both"]


def build(path, entry, outside):
    match entry:
        case dict():
            path.mkdir(exist_ok=True)
            for name, inner in entry.items():
                build(path / name, inner, outside)
        case "link", target:
            path.symlink_to(target.format(outside=outside))
        case kind, text:
            path.write_text(text)
            path.chmod(0o755 if kind == "program" else 0o644)


def lay_out(repo, tree, outside):
    for path in repo.path.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    build(repo.path, tree, outside.path)
    return contents(repo)


def contents(repo):
    return {name: (text, (repo / name).lstat().st_mode & 0o100) for name, text in repo.files().items()}


def go_there_and_back(scratch, first, second, git_knows):
    repo, store = scratch.folder("project").init(), scratch / "dogged/checkpoints/goal"
    outside = scratch.folder("outside").write({"a": "theirs"})
    before = lay_out(repo, first, outside)
    if git_knows != "nothing":
        repo.git("add", "-A")
        repo.git("commit", "--allow-empty", "-m", "first")
    tree = snapshot(repo.path, store)
    after = lay_out(repo, second, outside)
    if git_knows == "both":
        repo.git("add", "-A")
    later = snapshot(repo.path, store)
    foreseen = preview(repo.path, store, tree)
    restored = restore(repo.path, store, tree)
    assert (contents(repo), restored.blocked, restored.saved) == (before, (), later)
    assert foreseen.changes == restored.changes
    restore(repo.path, store, restored.saved)
    assert contents(repo) == after
    assert outside.files() == {"a": "theirs"}


@pytest.mark.parametrize("git_knows", GIT_KNOWS)
def test_every_kind_turns_into_every_other(scratch, git_knows):
    pairs = list(itertools.product(KINDS, repeat=2))
    first, second = ({" to ".join(pair): KINDS[pair[side]] for pair in pairs} for side in (0, 1))
    go_there_and_back(scratch, first, second, git_knows)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(TREES, TREES, st.sampled_from(GIT_KNOWS))
def test_any_tree_turns_into_any_other(scratch, first, second, git_knows):
    go_there_and_back(scratch.folder(os.urandom(6).hex()), first, second, git_knows)


@pytest.mark.parametrize("kind", KINDS)
def test_a_submodule_turns_into_every_kind(repo, scratch, store, kind):
    outside = scratch.folder("library").init().commit({"a": "1"})
    repo.git("submodule", "add", "../library", "module")
    before, tree = contents(repo), snapshot(repo.path, store)
    shutil.rmtree(repo / "module")
    build(repo / "module", KINDS[kind], outside.path)
    after = contents(repo)
    saved = restore(repo.path, store, tree).saved
    assert contents(repo) == before
    restore(repo.path, store, saved)
    assert contents(repo) == after


@pytest.mark.parametrize("kind", LEAVES)
def test_a_new_repository_in_a_files_place_keeps_its_history_and_is_named(repo, scratch, store, kind):
    build(repo / "x", KINDS[kind], scratch.folder("outside").path)
    tree = snapshot(repo.path, store)
    (repo / "x").unlink()
    nested = repo.folder("x").init().commit({"a": "1"})
    restored = restore(repo.path, store, tree)
    assert (restored.blocked, nested.git("show", "HEAD:a")) == (("x",), "1")
    restore(repo.path, store, restored.saved)
    assert repo.files() == {"x/a": "1"}
