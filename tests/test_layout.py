"""The rules of docs/architecture.md that import-linter can't check."""

import ast
import inspect
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

import grimp
import pytest

import rewards
from rewards.core.domains import domains

PACKAGE = Path(rewards.__file__).parent
MODULES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))}
PUBLIC = [
    *(f"rewards:{name}" for name in rewards.__all__),
    *(f"rewards:Spec.{name}" for name in ("load", "parse", "to_toml", "save", "set", "mute")),
    "rewards:Run.save",
    "rewards:Scores.steps",
    "rewards:Scores.plot",
    *(
        f"rewards:Recorder.{name}"
        for name, value in vars(rewards.Recorder).items()
        if inspect.isfunction(value) and name[0] != "_"
    ),
    "rewards.domains.trading:TradingEnv",
    "rewards.domains.grid:GridEnv",
    "rewards.domains.grid:Settings",
]


def nodes(kind):
    """Each syntax node of a kind in the package, with its module's path."""
    return [(path, node) for path, tree in MODULES.items() for node in ast.walk(tree) if isinstance(node, kind)]


def test_no_folder_outside_domains_has_over_20_modules():
    sizes = Counter(path.parent for path in MODULES if path.parts[0] != "domains")
    assert {folder: size for folder, size in sizes.items() if size > 20} == {}


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("rewards", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(MODULES)  # a circle raises, and is named


def test_each_class_name_has_one_meaning():
    uses = Counter(node.name for _, node in nodes(ast.ClassDef))
    assert [name for name, count in uses.items() if count > 1] == []


def test_each_error_is_raised_with_a_code():
    errors = [(path, call) for path, call in nodes(ast.Call) if ast.unparse(call.func) == "RewardError"]
    uncoded = [f"{path}:{call.lineno}" for path, call in errors if "code" not in {it.arg for it in call.keywords}]
    assert len(errors) > 100
    assert uncoded == []


def bypasses_the_gate(call):
    """Whether a call draws a button of Streamlit's own, or gives a widget a callback that is not the gate's."""
    name = ast.unparse(call.func)
    if name.endswith((".button", ".form_submit_button", ".menu_button")) and name not in (
        "acting.button",
        "capture.button",
    ):
        return True
    callbacks = [it.value for it in call.keywords if re.fullmatch(r"on_(click|select|submit|\w*change)", it.arg or "")]
    return any(ast.unparse(it) not in ("'ignore'", "'rerun'", "acting.catch_up") for it in callbacks)


def test_every_widget_acts_through_the_gate():
    pages = {path: ast.parse(path.read_bytes()) for path in (PACKAGE.parent / "pages").glob("*.py")}
    found = [
        f"{path}:{node.lineno}"
        for path, tree in (MODULES | pages).items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and bypasses_the_gate(node) and path != Path("ui/acting.py")
    ]
    assert found == []


@pytest.mark.parametrize(
    ("code", "bypasses"),
    [
        ("st.button('Pin')", True),
        ("left.form_submit_button('Open')", True),
        ("widget('Caption', on_change=lambda: keep(desk))", True),
        ("st.dataframe(table, on_select=replay)", True),
        ("acting.button('Pin', desk.pin)", False),
        ("st.download_button('Download', text, on_click='ignore')", False),
    ],
)
def test_a_way_round_the_gate_would_be_noticed(code, bypasses):
    assert bypasses_the_gate(ast.parse(code, mode="eval").body) == bypasses


def test_general_code_names_no_domain():
    labels = {label for domain in domains().values() for label in domain.agent_alliances}
    names = (domains().keys() - {"text"}) | labels  # "text" is also a key of Plotly's, and of many logs
    found = [
        f"{path}:{node.lineno}"
        for path, node in nodes(ast.Constant)
        if node.value in names and path.parts[0] != "domains"
    ]
    assert found == []


@pytest.mark.parametrize("domain", domains().values(), ids=list(domains()))
def test_the_parts_that_a_domain_names_are_its_own(domain):
    parts = [part for part in (*domain.readers, domain.scene, domain.simulator, domain.task) if part]
    for part in parts:
        assert re.match(rf"rewards\.domains\.{domain.name}[._]", part)
        assert resolve_name(part) is not None
    assert (domain.folder / "presets" / f"{domain.name}.toml").is_file()


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_has_an_example(name):
    """tests/test_examples.py runs them."""
    assert re.search(r"^\s*>>> ", resolve_name(name).__doc__ or "", re.MULTILINE)
