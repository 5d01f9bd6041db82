"""A goal's repository, made from repositories as people have them."""

import os

import pytest

from pi_dogged.domain.events.batch import Source
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.git.repositories import RemoteRepository
from pi_dogged.infra.worktrees import leftovers, setting_up, worktrees


def changes(repo, commit):
    return repo.git("diff", "--name-status", "--no-renames", "HEAD", commit).splitlines()


def test_it_shares_no_ref_stash_hook_setting_or_remote(repo, aside):
    repo.commit({"a": "1"}).commit({"a": "2"}).write({"a": "mine"}).git("stash")
    repo.git("tag", "v1")
    repo.git("branch", "mine")
    repo.git("remote", "add", "origin", str(repo.path))
    repo.write({".git/hooks/post-commit": f"#!/bin/sh\ntouch {repo / 'hooked'}"})
    (repo / ".git/hooks/post-commit").chmod(0o755)
    goal = aside(repo)
    before = repo.git_files()
    assert (goal.git("remote"), goal.git("stash", "list"), goal.git("describe", "--tags")) == ("", "", "v1")
    assert (goal.git("rev-list", "--count", "HEAD"), goal.git("status", "--porcelain")) == ("2", "")
    goal.run("git stash; git stash pop; git stash clear; git branch -D mine; git tag -d v1; git config a.b c")
    goal.run("echo 3 > a && git commit -qam three && ! git push origin HEAD:main && git gc -q --prune=now")
    assert (repo.git_files(), (repo / "hooked").exists()) == (before, False)
    assert changes(repo, goal.committed()) == ["M\ta"]


def test_it_copies_no_history_and_outlasts_the_users_gc(repo, aside):
    repo.commit({"a": "1"}).git("switch", "-c", "topic")
    goal = aside(repo.commit({"b": "only here"}))
    assert [file for file in (goal / ".git/objects").rglob("*") if file.is_file()] == [
        goal / ".git/objects/info/alternates"
    ]
    repo.git("switch", "main")
    repo.git("branch", "-D", "topic")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    assert goal.run("git fsck").git("show", "HEAD:b") == "only here"


@pytest.mark.parametrize("options", [(), ("--sparse-index",), ("--no-cone",)])
def test_a_sparse_checkout_loses_nothing_outside_its_cone(repo, aside, options):
    repo.commit({"in/a": "1", "in/gone": "1", "out/b": "1"}).git("sparse-checkout", "set", *options, "in")
    goal = aside(repo)
    assert sorted(goal.files()) == ["in/a", "in/gone"]
    goal.run("echo 2 > in/a; rm in/gone; mkdir new; echo 1 > new/c")
    assert changes(repo, goal.committed()) == ["M\tin/a", "D\tin/gone", "A\tnew/c"]


def test_a_partial_clone_works_and_fetches_nothing_for_the_model(repo, scratch, aside):
    repo.commit({"a": "old"}).commit({"a": "new"}).git("config", "uploadpack.allowFilter", "true")
    scratch.git("clone", "--filter=blob:none", f"file://{repo.path}", "clone")
    goal = aside(clone := scratch.folder("clone")).run("echo 3 > a && git commit -qam three && git log --oneline")
    assert changes(clone, goal.committed()) == ["M\ta"]


def test_submodules_come_from_the_checkout_though_git_recurses(repo, scratch, home, aside):
    library = scratch.folder("library").init().commit({"lib.txt": "1"})
    repo.git("submodule", "add", str(library.path), "lib")
    repo.folder("lib").commit({"lib.txt": "not pushed"})
    repo.git("commit", "-am", "lib")
    home.git("config", "--global", "submodule.recurse", "true")
    goal = aside(repo)
    assert (goal.files()["lib/lib.txt"], goal.folder("lib").git("remote")) == ("not pushed", "")
    assert changes(repo, goal.write({"a": "1"}).committed()) == ["A\ta"]
    assert "inside a submodule" in goal.write({"lib/lib.txt": "edited"}).found()[0][0]


def test_git_crypt_gives_plain_files_and_takes_encrypted_ones(repo, aside):
    repo.git("crypt", "init")
    repo.commit({".gitattributes": "*.key filter=git-crypt diff=git-crypt\n", "a.key": "one", "b.key": "two"})
    goal = aside(repo)
    assert (goal.files()["a.key"], goal.git("status", "--porcelain")) == ("one", "")
    commit = goal.write({"b.key": "three"}).committed()
    assert changes(repo, commit) == ["M\tb.key"]
    assert "GITCRYPT" in repo.git("cat-file", "blob", f"{commit}:b.key")
    assert repo.git("cat-file", "--filters", f"{commit}:b.key") == "three"


@pytest.mark.parametrize(("object_format", "bare"), [("sha1", "all"), ("sha256", "all"), ("sha256", "explicit")])
def test_a_worker_pushes_files_with_their_content(scratch, home, aside, object_format, bare):
    home.git("lfs", "install", "--skip-repo")
    repo = scratch.folder("project").init(f"--object-format={object_format}")
    large = "*.bin filter=lfs -text\n" if bare == "all" else ""  # LFS itself cannot reach a folder otherwise.
    repo.commit({".gitattributes": large, "old.bin": "old"})
    scratch.git("init", "--bare", "-b", "main", f"--object-format={object_format}", "remote.git")
    repo.git("push", url := f"file://{scratch / 'remote.git'}", "main")
    home.git("config", "--global", "safe.bareRepository", bare)
    dogged = aside(repo).home
    (remote := RemoteRepository(dogged, url)).fetch()
    source = Source("/elsewhere", ".", remote.branches()["main"], "the remote")
    made = worktrees.add(dogged, remote, "on-worker", "goal", [source.commit], source)
    goal = aside(repo, session="on-worker", made=made)
    assert goal.files()["old.bin"] == "old"
    branch = remote.publish("goal", goal.write({"new.bin": "new"}).committed())
    scratch.git("-c", "safe.bareRepository=all", "clone", "--branch", branch, url, "clone")
    assert scratch.folder("clone").files()["new.bin"] == "new"


def test_ignored_instructions_and_those_above_the_checkout_come_along(scratch, aside):
    repo = scratch.folder("work").write({"AGENTS.md": "Above."}).folder("project").init()
    repo.commit({".gitignore": "AGENTS.md\n"}).write({"AGENTS.md": "Ignored.", ".pi/skills/a/SKILL.md": "Untracked."})
    goal = aside(repo)
    assert (goal.files()["AGENTS.md"], goal.files()[".pi/skills/a/SKILL.md"]) == ("Ignored.", "Untracked.")
    assert (goal.path.parent / "AGENTS.md").read_text() == "Above."
    assert changes(repo, goal.write({"a": "1"}).committed()) == ["A\ta"]


def test_no_filter_hook_or_monitor_of_the_models_is_run(repo, scratch, aside):
    goal, trap = aside(repo.commit({"a": "1"})), f"touch {scratch / 'ran'}"
    for key in ("filter.x.clean", "filter.x.smudge", "core.fsmonitor", "diff.external", "core.alternateRefsCommand"):
        goal.git("config", key, trap)
    goal.write({".gitattributes": "* filter=x", "a": "2", ".git/hooks/post-index-change": f"#!/bin/sh\n{trap}"})
    (goal / ".git/hooks/post-index-change").chmod(0o755)
    assert goal.found() == ([], [])
    goal.place.fill(goal.committed())
    assert not (scratch / "ran").exists()


def test_a_folder_is_kept_only_for_what_has_no_other_copy(repo, aside):
    goal = aside(repo.commit({"a": "1"}).write({".env.local": "A=1"}), copy=(".env.local",)).write({"a": "2"})
    assert leftovers.reason_to_keep(goal.place.worktree) == "its work is unfinished"
    commit = goal.committed()
    assert leftovers.reason_to_keep(goal.place.worktree) == "its commit is on no branch yet"
    repo.commit({"b": "1"}).git("merge", "--squash", commit)
    repo.git("commit", "-m", "squashed")
    assert leftovers.reason_to_keep(goal.place.worktree) is None
    goal.write({".env.local": "A=2"}).place.tidy()
    assert leftovers.reason_to_keep(goal.place.worktree) == "these files were edited in it: .env.local"
    goal.write({".env.local": "A=1"}).place.tidy()
    assert (goal.path.exists(), repo.git("for-each-ref", "refs/dogged-kept")) == (False, "")
    goal.place.fill(commit)
    assert goal.files() == {"a": "2"}


def test_other_files_of_the_same_size_are_not_taken_for_the_cached_ones(repo, aside):
    first = repo.commit({"calc.py": "N = 1"}).git("rev-parse", "HEAD")
    goal = aside(repo.commit({"calc.py": "N = 2"}))
    os.utime(goal / "calc.py")
    before = int((goal / "calc.py").stat().st_mtime)
    goal.place.fill(first)
    assert (goal.files()["calc.py"], int((goal / "calc.py").stat().st_mtime) > before) == ("N = 1", True)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_unfinished_work_moves_onto_a_later_commit_unless_that_changes_the_same_file(repo, aside, is_sparse):
    repo.commit({"in/a": "1", "in/b": "1", "out/c": "1"})
    repo.git("sparse-checkout", *(("set", "in") if is_sparse else ("disable",)))
    goal = aside(repo).write({"in/a": "model", "in/new": "model"})
    later = repo.commit({"in/b": "user"}).git("rev-parse", "HEAD")
    before = goal.files()
    for name in ("in/a", "in/new"):
        with pytest.raises(FilesError):
            worktrees.rebase(goal.place.worktree, repo.commit({name: "user"}).git("rev-parse", "HEAD"))
        repo.git("reset", "--hard", later)
    assert goal.files() == before
    goal.place.save(worktrees.rebase(goal.place.worktree, later))
    assert (goal.files(), goal.git("diff", "--name-only", "HEAD")) == (before | {"in/b": "user"}, "in/a")
    assert changes(repo, goal.committed()) == ["M\tin/a", "A\tin/new"]


def test_a_link_among_the_dependencies_counts_as_source_only_if_it_leaves_them(repo, aside):
    goal = aside(repo.commit({"a": "1"}).write({"env/lib/a": "", "node_modules/b/a": "", "packages/c/a": ""}))
    (repo / "env/lib64").symlink_to("lib")
    goal.run(f"ln -s {repo / 'env'} .venv; mkdir node_modules vendor")
    goal.run(f"ln -s {repo / 'node_modules/b'} node_modules; ln -s {repo / 'packages/c'} vendor")
    found = set(setting_up.links_to_checkout(goal.place.worktree))
    assert found == {(goal / ".venv", False), (goal / "vendor/c", True)}
