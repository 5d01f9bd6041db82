import pytest

from pi_dogged.domain import sandbox
from pi_dogged.domain.config.settings import Given, Settings, overlay
from pi_dogged.domain.inputs.seed import read_seed

POLICY = sandbox.Policy(("/home/u/app", "/tmp"), ("/home/u/.ssh", "/home/u/dogged"), ("/home/u/dogged/logs",))
EXISTING = ("/home/u/.ssh/key", "/home/u/app", "/home/u/data", "/home/u", "/usr/bin/bash", "/")


def locate(word):
    path = word if word.startswith("/") else f"/home/u/app/{word}"
    return path, next(each for each in EXISTING if sandbox.is_within(path, [each]))


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("cat: /home/u/.ssh/key: Permission denied", "--readable /home/u/.ssh/key "),
        ("/usr/bin/bash: line 1: /home/u/data/new: Permission denied", "--writable /home/u/data "),
        ("PermissionError: [Errno 13] Permission denied: '/home/u/.tool/a b'", "--writable /home/u/.tool "),
        ("ls: cannot open directory '/home/u': Permission denied", None),
        ("/usr/bin/bash: line 1: ./run.sh: Permission denied", None),
        ("git@example.com: Permission denied (publickey).", None),
    ],
)
def test_a_refusal_names_the_flag(line, flag):
    said = sandbox.refusal_in([line], POLICY, locate)
    assert flag in sandbox.refusal_for_user(said) if flag else "--" not in said


def test_keys_are_withheld_and_the_logins_of_registries_are_not():
    names = ["ANTHROPIC_API_KEY", "GH_TOKEN", "GITHUB_SHA", "MY_KEY", "NPM_TOKEN", "SSH_AUTH_SOCK", "HF_TOKEN"]
    found = sandbox.withheld(names, '{"apiKey": "$MY_KEY"}', passed=["HF_TOKEN"])
    assert found == ("ANTHROPIC_API_KEY", "GH_TOKEN", "MY_KEY", "SSH_AUTH_SOCK")


def test_a_home_in_a_writable_folder_is_a_gap_unless_the_user_opened_it():
    guarded = {"/tmp/home": "your home folder", "/tmp/home/.pi": "Pi's folder", "/srv/dogged": "dogged's folder"}
    (gap,) = sandbox.gaps(POLICY, guarded, [])
    assert (gap.startswith("/tmp "), gap.endswith(": your home folder")) == (True, True)
    assert not list(sandbox.gaps(POLICY, guarded, ["/tmp/home"]))


def test_the_users_openings_add_up_and_a_project_has_none():
    given = [Given("file", "writable", ["/a"]), Given("flag", "writable", "/b,~/c", True)]
    assert overlay(Settings(), given)[0].writable == ("/a", "/b", "~/c")
    assert overlay(Settings(), [Given("file", "writable", ["relative"])])[1]
    assert read_seed("seed", {"sandbox": False, "writable": ["/"]}, vouched=True).problems


def test_nothing_in_a_goals_folder_hides_another_program():
    links = {"/link": "/project", "/project/profile": "/store/a", "/project/profile/bin": "/store/a/bin"}
    path = "/project/.venv/bin:.:/link/bin:/project/profile/bin:/projects/bin:/usr/bin"
    own = sandbox.own_search_paths({"PATH": path, "PYTHONPATH": path}, ["/project"], lambda each: links.get(each, each))
    assert own["PATH"] == "/projects/bin:/usr/bin:/project/.venv/bin:.:/link/bin:/project/profile/bin"
    assert own["PYTHONPATH"] == "/projects/bin:/usr/bin"
