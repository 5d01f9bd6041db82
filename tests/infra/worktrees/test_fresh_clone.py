"""What is found in the commit that a pass would make."""

import os

import pytest

KEY = "sk-ant-api03-" + "q8Zr2LmX9vTb4KcW7yHd1NsF6gJp3UeA" * 2


def hook(repo, name, script):
    (repo.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}"}) / f".git/hooks/{name}").chmod(0o755)


@pytest.mark.parametrize(
    ("work", "check", "named"),
    [
        ("mkdir lib; echo 1 > lib/sums.py", "cat lib/sums.py", "lib/sums.py"),
        ("echo 1 > mine.py; echo mine.py >> .git/info/exclude; echo 1 > b", "cat mine.py b", None),
        ("mkdir build; echo 1 > build/made.js", "cat build/made.js", "build"),
        ("mkdir empty; echo 1 > b", "test -d empty", "empty"),
        ("echo A=2 > .env; echo 1 > b", "grep A=2 .env", ".env"),
    ],
)
def test_a_commit_that_lacks_what_the_checks_needed_goes_back_with_the_cause(repo, aside, work, check, named):
    goal = aside(repo.commit({".gitignore": "lib/\nbuild/\n.env\n"}).write({".env": "A=1"}), copy=(".env",)).run(work)
    faults, _ = goal.found(check)
    if named:
        assert named in faults[0].splitlines()[0]
    else:
        assert faults or "mine.py" in repo.git("ls-tree", "--name-only", goal.committed())


def test_what_setup_and_copy_made_and_caches_cost_no_second_run(repo, scratch, aside):
    repo.commit({".gitignore": "*\n"}).write({".env": "A=1"})
    goal = aside(repo, copy=(".env",), setup="mkdir node_modules gen; touch node_modules/a gen/b")
    goal.run("mkdir __pycache__ .pytest_cache; touch __pycache__/a.pyc .pytest_cache/x; echo '#' >> .gitignore")
    assert (goal.found(f"touch {scratch / 'ran'}"), (scratch / "ran").exists()) == (([], []), False)


def test_an_ignored_file_that_nothing_needs_is_no_fault(repo, aside):
    goal = aside(repo.commit({".gitignore": "*.tmp\n"})).write({"notes.tmp": "", "a": "1"})
    assert goal.found("test -e a") == ([], [])


@pytest.mark.parametrize("work", ["sed -i.bak s/A=1/A=2/ .env", "grep TOKEN .env > config.py"])
def test_a_secret_of_the_users_never_reaches_their_repository(repo, aside, work):
    repo.commit({".gitignore": ".env\n"}).write({".env": "A=1\nDB_TOKEN=plain-horse-battery\n"})
    goal = aside(repo, copy=(".env",)).run(work)
    before = repo.git_files()
    (fault,), _ = goal.found()
    assert ("a secret from the user's .env" in fault, "horse" in fault) == (True, False)
    assert (goal.found(told=(fault,))[0], repo.git_files()) == ([fault], before)


def test_a_new_key_is_refused_and_one_in_a_test_only_once(repo, aside):
    goal = aside(repo.commit({"a": "1"})).write({"app.py": f'KEY = "{KEY}"', "tests/test_a.py": f'KEY = "{KEY}"'})
    told, _ = goal.found()
    faults, notes = goal.found(told=tuple(told))
    assert [len(told), faults[0].split()[0], len(faults), notes[0].split()[0]] == [2, "app.py", 1, "tests/test_a.py"]
    assert goal.write({"app.py": 'KEY = "sk-ant-api03-dummy' + "0" * 40 + '"'}).found(told=tuple(told))[0] == []


def test_a_key_that_the_repository_has_already_is_not_the_goals(repo, aside):
    assert aside(repo.commit({"old.py": KEY})).run("git mv old.py new.py").found() == ([], [])


def test_files_that_a_forge_or_a_mac_would_refuse(repo, aside):
    goal = aside(repo.commit({"Readme": "1"})).write({"README": "2", "huge.bin": ""})
    os.truncate(goal / "huge.bin", 500 * 2**20)
    assert [fault.rpartition(": ")[2].split(".")[0] for fault in goal.found()[0]] == ["huge", "README"]


def test_the_users_hook_sees_the_change_staged_and_cannot_edit_the_work(repo, aside):
    hook(repo.commit({"a": "1\n"}), "pre-commit", "echo 0 > b; ! git diff --cached | grep '^+.*print'")
    goal = aside(repo).write({"a": "print(1)\n", "b": "1"})
    assert "+print(1)" in goal.found()[0][0]
    assert (goal.write({"a": "2\n"}).found(), goal.files()["b"]) == (([], []), "1")


def test_a_hook_that_refuses_everything_is_a_note(repo, aside):
    hook(repo.commit({"a": "1"}), "pre-commit", "no-such-linter")
    faults, (note,) = aside(repo).write({"a": "2"}).found()
    assert (faults, "also one with no change" in note) == ([], True)


def test_a_filter_that_calls_a_script_gets_the_users_version_of_it(repo, scratch, aside):
    repo.git("config", "filter.strip.clean", "sh strip.sh")
    repo.commit({"strip.sh": "cat", ".gitattributes": "*.nb filter=strip", "a.nb": "1", ".gitignore": "*.log"})
    goal = aside(repo).write({"strip.sh": f"touch {scratch / 'ran'}; cat", "run.log": ""})
    assert (goal.found(), (scratch / "ran").exists()) == (([], []), False)
