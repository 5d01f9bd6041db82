import subprocess

import pytest

from pi_dogged.domain.text.git_words import slug
from pi_dogged.domain.text.remotes import remote_key
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.git.commits import commit_tree
from pi_dogged.infra.git.repositories import LocalRepository, RemoteError, RemoteRepository


@pytest.fixture(params=["local", "remote"])
def repository(request, tmp_path):
    home, bare = Home(tmp_path, tmp_path, tmp_path / "dogged"), tmp_path / "shop.git"
    subprocess.run(["git", "init", "-q", "--bare", bare], check=True)
    made = LocalRepository(home, bare) if request.param == "local" else RemoteRepository(home, str(bare))
    assert made.branches() == {}  # Before anything was fetched.
    made.fetch()
    return made


def commit(repository, message, *parents):
    return commit_tree(repository.git, repository.git.run("mktree").strip(), parents, message)


def test_a_commit_is_published_once_and_takes_no_name_that_is_in_use(repository):
    first, second, third = (commit(repository, message) for message in "abc")
    assert repository.move("dogged/goal-2/mine", third, None)
    names = [repository.publish("goal", each) for each in (first, second, first, second)]
    assert names == ["dogged/goal", "dogged/goal-3"] * 2


def test_a_branch_moves_only_from_where_it_was_expected(repository):
    base = commit(repository, "base")
    ours, theirs = commit(repository, "ours", base), commit(repository, "theirs", base)
    moves = [repository.move("night", *pair) for pair in ((base, None), (theirs, base), (ours, base), (ours, None))]
    assert (moves, repository.branches()) == ([True, True, False, False], {"night": theirs})


def test_a_remote_that_is_away_is_told_from_one_that_refuses(tmp_path):
    with pytest.raises(RemoteError, match="cannot be reached"):
        RemoteRepository(Home(tmp_path, tmp_path, tmp_path), str(tmp_path / "nowhere")).fetch()


def test_the_spellings_of_a_remote_are_one():
    spellings = [
        "git@example.org:team/shop.git",
        "ssh://git@example.org/team/shop",
        "https://me:pw@example.org/team/shop.git/",
    ]
    assert {remote_key(url) for url in spellings} == {"example.org/team/shop"}
    assert remote_key("file:///srv/shop.git") == remote_key("/srv/shop.git") != remote_key("/srv/shop2.git")


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Fix `a..b` @{now}!", "fix-a-b-now"),
        ("Café 修复", "cafe-修复"),
        ("../..", "goal"),
        ("word " * 30, "-".join(["word"] * 10)),
    ],
)
def test_any_title_gives_a_name_for_a_branch(title, name):
    assert slug(title) == name
