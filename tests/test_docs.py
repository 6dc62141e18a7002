"""The examples in the docs run."""

import re
from pathlib import Path

import pytest

from rewards import Spec
from scripts import grid_terms

ROOT = Path(__file__).resolve().parent.parent
BLOCKS = [
    pytest.param(language, code, id=path.name)
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for language, code in re.findall(r"```(python|toml)\n(.*?)```", path.read_text(), re.DOTALL)
]


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_examples(language, code):
    if language == "toml":
        assert Spec.parse(code).to_toml() == code
    else:
        *setup, last = code.strip().split("\n")
        names = {}
        exec("\n".join(setup), names)
        assert len(eval(last, names)) > 0


def test_the_table_of_grid_terms_is_up_to_date():
    assert grid_terms.PAGE.read_text() == grid_terms.page(), "run: make docs"
