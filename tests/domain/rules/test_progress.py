"""Work on files that no checkpoint holds is still work."""

import pytest

from rig.sim import Sim

UNCHANGED = "No file has changed"
in_git_or_not = pytest.mark.parametrize("tree", ["tree", None])


def work(tree, digests, *, with_tools=True):
    """The status after a reply for each digest, and the reports on the way."""
    sim, reports = Sim(), []
    sim.tree = tree
    sim.start_goal()
    for sim.other_files in digests:
        sim.reply(after_a_tool=with_tools)
        reports.append(sim.report)
    return sim.status, "".join(reports)


@in_git_or_not
@pytest.mark.parametrize("digests", ["abcdef", [None] * 6], ids=["edited", "unseen"])
def test_files_that_were_edited_or_cannot_be_seen_are_never_called_unchanged(tree, digests):
    status, reports = work(tree, digests)
    assert (status, UNCHANGED in reports, "tried before" in reports) == ("running", False, False)


@in_git_or_not
def test_files_that_are_seen_to_stay_the_same_mean_stuck(tree):
    status, reports = work(tree, "aaaa")
    assert (status, UNCHANGED in reports) == ("stuck", True)


@in_git_or_not
@pytest.mark.parametrize("digests", ["abcd", [None] * 4], ids=["written by others", "unseen"])
def test_a_model_that_calls_no_tool_is_stuck_wherever_it_is(tree, digests):
    assert work(tree, digests, with_tools=False)[0] == "stuck"


@pytest.mark.parametrize(("digests", "flaky"), [("aa", ("t",)), ("ab", ()), ([None, None], ())])
def test_a_check_that_such_an_edit_mended_is_not_flaky(digests, flaky):
    sim = Sim().start_goal()
    for sim.other_files, sim.exits["t"] in zip(digests, (1, 0), strict=True):
        sim.reply(after_a_tool=True)
    assert (sim.status, sim.goal.flaky) == ("passed", flaky)
