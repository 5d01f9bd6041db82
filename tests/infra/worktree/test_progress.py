import pytest

from pi_dogged.infra.worktree import budget, progress
from pi_dogged.infra.worktree.errors import WorkTreeError


def digests(project, *edits, has_checkpoint, ours=()):
    """How many different digests there are, before the edits and after each."""
    states = (project.write(edit).path for edit in ({}, *edits))
    return len({progress.digest(path, has_checkpoint=has_checkpoint, ours=ours) for path in states})


@pytest.mark.parametrize("files_read", [0, 100])
def test_edits_in_a_folder_of_several_repositories_are_seen(project, monkeypatch, files_read):
    monkeypatch.setattr(progress, "MOST_FILES_READ", files_read)
    for name in ("api", "web"):
        project.folder(name).init().commit({"a": "1"})
    assert digests(project, {"api/a": "22"}, {"web/new/b": ""}, {"notes": ""}, has_checkpoint=False) == 4


def test_by_products_and_the_same_content_again_are_no_edit(project):
    project.write({"api/.gitignore": "out/\n*.log", "api/a": "1"})
    edits = {"api/a": "1"}, {"api/out/x": ""}, {"api/run.log": ""}, {"__pycache__/a": ""}, {"ours/journal": ""}
    assert digests(project, *edits, has_checkpoint=False, ours=[project / "ours"]) == 1


@pytest.mark.parametrize("has_checkpoint", [True, False])
@pytest.mark.parametrize(("rule", "nested"), [("lib/", "lib"), ("vendor", "vendor/acme/lib"), ("/*/", "lib")])
def test_edits_in_an_ignored_repository_are_seen_and_other_ignored_files_are_not(repo, rule, nested, has_checkpoint):
    repo.commit({".gitignore": f"{rule}\nbuild/\n"}).folder(nested).init().commit({"a": "1", ".gitignore": "*.log"})
    assert digests(repo, {f"{nested}/a": "2"}, {f"{nested}/b": ""}, has_checkpoint=has_checkpoint) == 3
    assert digests(repo, {"build/x": ""}, {f"{nested}/run.log": ""}, has_checkpoint=has_checkpoint) == 1


def test_a_linked_repository_is_seen_and_a_link_back_is_no_loop(project, scratch):
    (scratch.folder("elsewhere").init() / "back").symlink_to(project.path)
    (project / "link").symlink_to("../elsewhere")
    assert digests(project, {"link/a": "1"}, has_checkpoint=False) == 2


def test_a_plain_repository_has_nothing_beside_its_checkpoint(repo):
    assert progress.digest(repo.write({"a": "", ".gitignore": "out/", "out/x": ""}).path, has_checkpoint=True) == ""


def test_too_many_files_give_no_digest(project, monkeypatch):
    monkeypatch.setattr(budget, "MAX_ENTRIES", 2)
    with pytest.raises(WorkTreeError, match="over 2 files"):
        progress.digest(project.write(dict.fromkeys("abc", "")).path, has_checkpoint=False)
