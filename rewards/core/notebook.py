"""How the core's objects show in a notebook, without importing the code that draws them."""

from pkgutil import resolve_name


def as_html(table: str, value: object) -> str:
    """`value`, as the function `table` of `notebook/tables.py` shows it."""
    return str(resolve_name(f"rewards.notebook.tables:{table}")(value))
