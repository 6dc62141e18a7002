"""Whatever a link holds, it gives a reward or a message."""

import json
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewards import RewardError, Run, Spec
from rewards.workspace import drafts

RUN = Run(pd.DataFrame({"x": [1.0, 2.0]}), Spec.parse('params.k = 2\nterms.a.formula = "k * x"'))
OWN = drafts.Draft.open(drafts.OWN, RUN)


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("define", "[" * 3000),
        ("audit", "[" * 3000),
        ("define", '["terms", "a", {"formula": ' + "[" * 400 + "]" * 400 + "}]"),
        ("define", '["tiers", "g", {"rows": [null]}]'),
        ("define", '["terms", "\\ud800", {}]'),
        ("audit", '{"ignore": [{"rule": "dead-term", "why": "\\ud800"}]}'),
        ("outcome", "\ud800"),
    ],
    ids=["define", "audit", "deep but whole", "null", "half a pair in a name", "half a pair in a reason", "outcome"],
)
def test_json_that_no_spec_can_hold(key, text):
    with pytest.raises(RewardError, match="is not a"):
        drafts.with_edits(OWN, {key: [text]})


NAMES = st.sampled_from(["a", "k", "new", "", "a.b", '"', "\n", "\0", "formula", "value", "weight", "rows"])
VALUES = st.recursive(
    st.one_of(NAMES, st.none(), st.booleans(), st.integers(), st.floats(), st.just("x + 1")),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=150)
@given(st.sampled_from(drafts.SECTIONS), NAMES, st.dictionaries(NAMES, VALUES, max_size=2))
def test_a_definition_is_refused_or_comes_back_from_its_own_link(section, name, fields):
    draft = None
    with suppress(RewardError):
        draft = drafts.with_edits(OWN, {"define": [json.dumps([section, name, fields])]})
    if draft:
        assert drafts.with_edits(OWN, drafts.edits_of(draft)).spec.knobs == draft.spec.knobs
