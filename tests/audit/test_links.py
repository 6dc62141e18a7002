from rewards.analysis.audit.section import with_audit
from rewards.workspace.desk import Desk


def test_expectations_and_silenced_findings_survive_a_reload():
    desk = Desk.at({"run": ["text"]})
    desk.edit(with_audit(desk.spec, {"expect": ["a > b"], "ignore": [{"rule": "flat-groups", "why": "known"}]}))
    reloaded = Desk.at(desk.params).spec.model.audit
    assert (reloaded.expect, [it.why for it in reloaded.ignore]) == (["a > b"], ["known"])
    for text in ("[", "3", '{"expect": ["a"]}'):
        opened = Desk.at({"run": ["text"], "audit": [text]})
        assert (opened.spec, "audit" in opened.remarks[0]) == (desk.original, True)
