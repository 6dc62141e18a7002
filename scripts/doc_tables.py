"""Write the manual's generated tables from their definitions: `make docs`.

A page asks for a table with the lines `<!-- generated: NAME -->` and `<!-- end -->`, and all between them is replaced.
To add one, write a function that gives its lines, and list it in `TABLES`.
"""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from rewards.analysis.audit.engine import RULES
from rewards.core.formula.ops import FUNCTIONS
from rewards.io.reader import all_readers
from rewards.io.tables.file_bytes import COMPRESSED_SUFFIXES
from rewards.io.tables.formats import FORMATS

DOCS = Path(__file__).resolve().parent.parent / "docs"
BLOCK = re.compile(r"^<!-- generated: (\S+) -->\n.*?^<!-- end -->$", re.DOTALL | re.MULTILINE)


def functions() -> list[str]:
    """What a formula can call."""
    return [f"- `{name}`: {op.doc}" for name, op in FUNCTIONS.items()]


def file_types() -> list[str]:
    """The types of file that a table may be in, with the suffixes that mark them in a folder."""
    kinds = [(known.about, known.suffixes) for known in reversed(FORMATS) if known.about]
    kinds.append(("Any of these, compressed", COMPRESSED_SUFFIXES))
    return [f"- {about}" + (f": `{' '.join(suffixes)}`" if suffixes else "") for about, suffixes in kinds]


def log_formats() -> list[str]:
    """The formats of log. The step table is tried last, but most users want it first."""
    *others, step_table = all_readers()
    return [f"- {reader.about}" for reader in (step_table, *others) if reader.about]


def audit_rules() -> list[str]:
    """Each rule, with the first line of its check's docstring."""
    lines = []
    for rule in RULES:
        summary = inspect.cleandoc(resolve_name(rule.check).__doc__).splitlines()[0]
        lines.append(f"- `{rule.id}`{' (error)' if rule.severity == 'error' else ''}: {summary}")
    return lines


TABLES: dict[str, Callable[[], list[str]]] = {
    "functions": functions,
    "file-types": file_types,
    "log-formats": log_formats,
    "audit-rules": audit_rules,
}


def pages() -> list[Path]:
    """Every page of the manual."""
    return sorted(DOCS.rglob("*.md"))


def refreshed(text: str) -> str:
    """A page with each of its generated tables written afresh."""
    return BLOCK.sub(lambda old: "\n".join([f"<!-- generated: {old[1]} -->", *TABLES[old[1]](), "<!-- end -->"]), text)


if __name__ == "__main__":
    for page in pages():
        page.write_text(refreshed(page.read_text(encoding="utf-8")), encoding="utf-8")
