"""The manual's generated tables are those of today's definitions."""

from scripts import doc_tables


def texts():
    return {page.name: page.read_text(encoding="utf-8") for page in doc_tables.pages()}


def test_no_table_is_stale():
    assert [name for name, text in texts().items() if doc_tables.refreshed(text) != text] == [], "run: make docs"


def test_each_table_is_in_the_manual_once():
    asked = [name for text in texts().values() for name in doc_tables.BLOCK.findall(text)]
    assert sorted(asked) == sorted(doc_tables.TABLES)


def test_only_what_lies_between_the_marks_is_rewritten():
    page = doc_tables.refreshed("Before.\n<!-- generated: functions -->\n- `gone`\n<!-- end -->\nAfter.\n")
    assert page.startswith("Before.\n<!-- generated: functions -->\n- `abs`: ")
    assert page.endswith("\n<!-- end -->\nAfter.\n")
    assert "gone" not in page
