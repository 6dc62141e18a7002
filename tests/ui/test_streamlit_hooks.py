"""The list of Streamlit's hooks is what the source uses. tests/browser tries each on the installed Streamlit."""

import ast
import re
import tomllib
from collections import defaultdict

import pytest
from streamlit import config

from rewards.ui import streamlit_hooks
from rewards.ui.streamlit_hooks import HOOKS
from scripts.browser import ROOT

THE_LIST = "rewards/ui/streamlit_hooks.py"
SIGNS_OF_A_HOOK = re.compile(
    r"""
      (?<![\w-]) st[A-Z]\w+ (?:-\w+)?                      # a test id, or the class of the same name
    | (?<![\w-]) st-key- | --st- | (?<![\w-]) st-[\w-]+
    | \bdata-(?:test-|stale|baseweb|orientation)[\w-]*
    | (?<=\[) kind=[^\]]+
    | \bst\.(?:_|runtime\b|web\b|config\b|proto\b|elements\b)[\w.]*
    | \bhistory\.pushState
    | (?<![\w.]) parentElement                             # a component's argument, and not the DOM's property
    | \bSourceSans
    | z-index:\ (?:9999|10000)\d\d\b                       # among Streamlit's own layers
    """,
    re.VERBOSE,
)
HIDDEN_SETTINGS = {key for key, option in config._config_options_template.items() if option.visibility == "hidden"}


def sources():
    yield from (ROOT / "app.py", ROOT / ".streamlit/config.toml")
    for folder in ("rewards", "pages", "benchmarks", "scripts"):
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".py", ".js", ".css", ".jinja") and path.parent.name != "bundles":
                yield path


def private_imports(code):
    found = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module == "streamlit":
            found |= {f"streamlit.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found.add(node.module or "")
    public = ("streamlit.components.v", "streamlit.testing.v1", "streamlit.typing")
    return {name for name in found if name.startswith("streamlit.") and not name.startswith(public)}


def hooks_in(text, suffix):
    if suffix == ".toml":
        return HIDDEN_SETTINGS & {f"{section}.{key}" for section, keys in tomllib.loads(text).items() for key in keys}
    as_attributes = re.sub(
        r"dataset\.(test[A-Z]\w*|stale)", lambda found: "data-" + re.sub("([A-Z])", r"-\1", found[1]).lower(), text
    )
    found = set(SIGNS_OF_A_HOOK.findall(as_attributes)) | {key for key in HIDDEN_SETTINGS if key in text}
    if suffix == ".py" and "streamlit" in text:
        found |= private_imports(text)
    return found


def test_the_list_is_what_the_source_uses():
    used = defaultdict(set)
    for path in sources():
        name, text = path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")
        for hook in private_imports(text) if name == THE_LIST else hooks_in(text, path.suffix):
            used[hook].add(name)
    assert used == {hook.name: set(hook.used_in) for hook in HOOKS}


def test_the_app_imports_private_modules_only_through_the_list():
    users = {name for hook in HOOKS if hook.name.startswith(("streamlit.", "st.")) for name in hook.used_in}
    assert {name for name in users if not name.startswith("benchmarks/")} == {THE_LIST}


@pytest.mark.parametrize(
    ("text", "suffix", "hooks"),
    [
        ('[data-testid="stSidebar"] .st-emotion-cache-1x {}', ".css", {"stSidebar", "st-emotion-cache-1x"}),
        (".stButton [data-baseweb=tab] {}", ".css", {"stButton", "data-baseweb"}),
        ("app.dataset.testConnectionState", ".js", {"data-test-connection-state"}),
        ("from streamlit import runtime", ".py", {"streamlit.runtime"}),
        ("def f():\n    import streamlit.proto.Delta_pb2", ".py", {"streamlit.proto.Delta_pb2"}),
        ("st._main", ".py", {"st._main"}),
        ("flag = '--global.minCachedMessageSize=1'", ".py", {"global.minCachedMessageSize"}),
        ("[global]\nminCachedMessageSize = 1\n[server]\nport = 1", ".toml", {"global.minCachedMessageSize"}),
        ("import streamlit as st\nst.button('best-paid', key=first.parentElement)", ".py", set()),
    ],
)
def test_a_new_hook_would_be_noticed(text, suffix, hooks):
    assert hooks_in(text, suffix) == hooks


def test_no_page_is_drawn_outside_the_server():
    assert not streamlit_hooks.is_drawing_a_page()
