"""What tells whether the model changed anything: the checkpoint, and a digest of repositories that it lacks."""

import pytest

from rig.checkpoints import opened


@pytest.fixture
def states(store):
    def seen(folder):
        with opened(folder.path, store) as project:
            look = project.checkpoint()
            return look.tree, project.other_repositories(look)

    return lambda folder, *edits: {seen(folder.write(edit)) for edit in ({}, *edits)}


def test_edits_in_a_folder_of_several_repositories_are_seen(project, states):
    for name in ("api", "web"):
        project.folder(name).init().commit({"a": "1"})
    assert len(states(project, {"api/a": "22"}, {"web/new/b": ""}, {"notes": ""})) == 4


def test_by_products_and_the_same_content_again_are_no_edit(scratch, states):
    scratch.write({"api/.gitignore": "out/\n*.log", "api/a": "1"})
    edits = {"api/a": "1"}, {"api/out/x": ""}, {"api/run.log": ""}, {"__pycache__/a": ""}, {"dogged/journal": ""}
    assert len(states(scratch, *edits)) == 1


@pytest.mark.parametrize(("rule", "nested"), [("lib/", "lib"), ("vendor", "vendor/acme/lib"), ("/*/", "lib")])
def test_edits_in_an_ignored_repository_are_seen_and_other_ignored_files_are_not(repo, states, rule, nested):
    repo.commit({".gitignore": f"{rule}\nbuild/\n"}).folder(nested).init().commit({"a": "1", ".gitignore": "*.log"})
    assert len(states(repo, {f"{nested}/a": "2"}, {f"{nested}/b": ""})) == 3
    assert len(states(repo, {"build/x": ""}, {f"{nested}/run.log": ""})) == 1


def test_a_linked_repository_is_seen_and_a_link_back_is_no_loop(project, scratch, states):
    (scratch.folder("elsewhere").init() / "back").symlink_to(project.path)
    (project / "link").symlink_to("../elsewhere")
    assert len(states(project, {"link/a": "1"})) == 2


def test_a_plain_repository_has_nothing_beside_its_checkpoint(repo, states):
    ((_, others),) = states(repo.write({"a": "", ".gitignore": "out/", "out/x": ""}))
    assert others == ""
