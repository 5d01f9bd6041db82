from pi_dogged.domain.events.evidence import Edits, Finding
from pi_dogged.infra.journal import codec


def test_a_finding_of_any_kind_is_masked_before_it_is_cut_and_can_be_stored():
    found = Finding("new kind", "caf\udce9.py", "x" * 180 + " sk-ant-api03-" + "a1B2" * 20)
    assert (found.path, found.text) == ("caf\\xe9.py", "x" * 180 + " [masked]")


def test_a_flood_of_one_kind_hides_no_other():
    findings = Edits(findings=(*[Finding("suppression", "a.py")] * 1000, Finding("runner_aware", "b.py"))).findings
    assert (len(findings), findings[0].kind) == (201, "runner_aware")


def test_the_lists_that_an_earlier_release_stored_are_read_as_findings():
    edits = b'{"files":"f","suppressions":["a.py: x: int  # noqa"],"dependencies":["node_modules/b.js"]}'
    body = b'{"time":1,"event":{"type":"edits.found","edits":%s}}' % edits
    assert codec.decode(codec.seal("s/1", 1, "edits.found", body, "")).event.edits == Edits(
        "f",
        findings=(Finding("suppression", "a.py", "x: int  # noqa"), Finding("dependency_edited", "node_modules/b.js")),
    )
