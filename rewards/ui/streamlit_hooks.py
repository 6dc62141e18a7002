"""All that we rely on in Streamlit beyond its documented Python API. Read this list when Streamlit is upgraded.

Python code reaches Streamlit's private modules only through the functions at the end of this file.
`tests/ui/test_streamlit_hooks.py` holds the list equal to what the source uses, and
`tests/browser/test_streamlit_hooks.py` tries each hook on the installed Streamlit.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Hook(NamedTuple):
    """One thing of Streamlit's that a release may change without notice."""

    name: str  # as it is written in our source
    what: str
    why: str
    used_in: tuple[str, ...]  # from the repository's root


_HERE = "rewards/ui/streamlit_hooks.py"
_CONFIG = ".streamlit/config.toml"
_WEB = "rewards/ui/web"
_ADAPTER = f"{_WEB}/adapter.js"
_CONNECTION = f"{_WEB}/acting/connection.js"
_OUTBOX = f"{_WEB}/acting/outbox.js"
_PRESSES = f"{_WEB}/acting/presses.js"
_PAGE_CSS = f"{_WEB}/page.css"
_SWEEP = "scripts/accessibility.py"
_STOPWATCH = "benchmarks/stopwatch.js"

HOOKS = (
    # Python, settings and installed files
    Hook(
        "streamlit.web",
        what="Its `cli` module is the `streamlit` command.",
        why="`rewards` serves the app in its own process, where the runs that it has checked are already open.",
        used_in=(_HERE, "benchmarks/apps/__main__.py"),
    ),
    Hook(
        "streamlit.runtime.scriptrunner",
        what="Its `get_script_run_ctx` is None on a thread that runs no page.",
        why="Long work shows a progress bar on a page, and none in the background.",
        used_in=(_HERE,),
    ),
    Hook(
        "streamlit.runtime.state",
        what="Its `get_session_state` has a `_yield_callback`, by which any use of the state may end the run.",
        why="A quick second click must not stop the first one's action half-way.",
        used_in=(_HERE,),
    ),
    Hook(
        "global.maxCachedMessageAge",
        what="A hidden setting: for how many reruns the browser keeps a large message, which is then not sent again.",
        why="A view's bulk data is sent once, and is still in the browser after a visit to another page.",
        used_in=(_CONFIG,),
    ),
    Hook(
        "runner.postScriptGC",
        what="A hidden setting: whether a full garbage collection follows each rerun.",
        why="That adds about 100 ms to each slider commit.",
        used_in=(_CONFIG, "benchmarks/pages.py"),
    ),
    Hook(
        "SourceSans",
        what="The name of the font file in Streamlit's `static` folder.",
        why="The report embeds the typeface that the charts' labels are measured for.",
        used_in=("rewards/views/assets.py",),
    ),
    # What the page does
    Hook(
        "data-test-script-state",
        what="An attribute of the app's root: `running` while Python is at work, and `notRunning` after.",
        why="Actions are sent again only while Python is idle, or they would interrupt long work for ever.",
        used_in=(_OUTBOX, _STOPWATCH, _SWEEP),
    ),
    Hook(
        "data-test-connection-state",
        what="An attribute of the app's root: `CONNECTED` while the server answers.",
        why="The views redraw without the server, so the page has to say that it is gone.",
        used_in=(_CONNECTION,),
    ),
    Hook(
        "data-stale",
        what="An attribute that is `true` on an element that a rerun has yet to reach. Streamlit fades those.",
        why="The toolbar stays at full strength during a commit.",
        used_in=(_PAGE_CSS, _STOPWATCH),
    ),
    Hook(
        "history.pushState",
        what="What Streamlit calls when a page changes its URL's parameters.",
        why="We replace the entry instead, so that Back leaves the page and doesn't step through each edit.",
        used_in=(f"{_WEB}/history.js",),
    ),
    Hook(
        "parentElement",
        what="A component is called with the same one for each new `data`, and is cleaned up only when it leaves.",
        why="A view, its bulk data and the audit's timer are kept on it, so a drag survives a rerun.",
        used_in=(_ADAPTER, f"{_WEB}/bulk.js", f"{_WEB}/entries/audit_timer.js"),
    ),
    # How the page is built
    Hook(
        "stMain",
        what="The test id of the element that scrolls.",
        why="A view takes the rest of the window however far the page is scrolled, and headings are set tighter.",
        used_in=(_ADAPTER, _PAGE_CSS, _SWEEP),
    ),
    Hook(
        "stMainBlockContainer",
        what="The test id of the element that holds a page's content, and has its side margins.",
        why="No setting narrows the margins. A view also refits itself when this element grows. It is inert offline.",
        used_in=(_ADAPTER, _CONNECTION, _PAGE_CSS),
    ),
    Hook(
        "stLayoutWrapper",
        what="The test id of a container's parent.",
        why="Hiding it closes the gap that an empty or invisible container leaves.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "st-key-",
        what="The class that a `key` gives. It is documented, but not which element has it or what lies inside.",
        why="The toolbar stays on one line, views don't fade during a commit, and a press names its button.",
        used_in=(
            _PAGE_CSS,
            _PRESSES,
            _SWEEP,
            f"{_WEB}/breakdown/download.css",
            *(f"benchmarks/{name}.py" for name in ("large_pages", "pages", "sliders")),
        ),
    ),
    Hook(
        "--st-",
        what="The theme's colours and fonts as CSS variables. They are documented, but ours fall back silently.",
        why="The views follow the light or dark theme. Outside the app, theme.css defines the same names.",
        used_in=tuple(
            f"{_WEB}/{name}.css" for name in ("comparison", "notebook", "palette", "panel", "report", "theme")
        ),
    ),
    Hook(
        "z-index: 999991",
        what="One more than that of the navigation bar.",
        why='"Add to story", or on a phone the filter, stands in that bar, which takes no widgets.',
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stStatusWidget",
        what="The test id of the running indicator.",
        why='It moves aside for "Add to story".',
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stSelectbox",
        what="The test id of a selectbox.",
        why="In a full toolbar, the run's and the reward's names give way.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stBaseButton-secondary",
        what="The test id of a plain button.",
        why="The toolbar's buttons are narrower.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        'kind="secondary"',
        what="An attribute of the button that opens a popover.",
        why="The toolbar's menus are as narrow as its buttons.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stButtonGroup",
        what="The test id of a segmented control.",
        why="In Edit it is as tall as the inputs beside it. In dark mode its choice is lighter, to be legible.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stCaptionContainer",
        what="The test id of a caption, which Streamlit fades by its opacity.",
        why="It is faded less, to be legible.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stToastContainer",
        what="The test id of the stack of toasts.",
        why="It stands at the bottom, where it doesn't cover the toolbar.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stForm",
        what="The test id of a form.",
        why="Its button is left to Streamlit, which sends the form's values with it.",
        used_in=(_PRESSES,),
    ),
    Hook(
        "stDialog",
        what="The test id of a dialog.",
        why="Its buttons are left to Streamlit, which reruns only the dialog. Ctrl+Z does not reach behind it.",
        used_in=(_PRESSES, f"{_WEB}/acting/undo_keys.js"),
    ),
    Hook(
        "stTopNavLink",
        what="The test id of a page's link in the navigation bar.",
        why="Streamlit drops a page's values as it leaves, so a click on it waits until Python has them.",
        used_in=(_PRESSES,),
    ),
    Hook(
        "stTopNavLinkContainer",
        what="The test id of the box around a page's link, inside which an element has the page's title as `label`.",
        why="The first page of each step of the work has a caption over it.",
        used_in=("rewards/ui/shell.py", f"{_WEB}/navigation.css"),
    ),
    Hook(
        "stBottom",
        what="The test id of the bar that `st.bottom` fills.",
        why="It is hidden unless it holds a progress bar, or it would keep its room after the work is done.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stProgress",
        what="The test id of a progress bar.",
        why="It tells whether the bottom bar is in use.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stAlert",
        what="The test id of an error's box.",
        why="The form that edits a story scrolls to a caption's error.",
        used_in=(_PAGE_CSS,),
    ),
    Hook(
        "stSpace",
        what="The class of what `st.space` draws.",
        why="On a phone, Present's controls do without it.",
        used_in=(_PAGE_CSS,),
    ),
    # Only for the benchmarks and scripts
    Hook("stApp", "The test id of the app's root.", "It says when a rerun has ended.", (_STOPWATCH,)),
    Hook("stSkeleton", "The test id of a placeholder.", "A page with one is still loading.", (_STOPWATCH, _SWEEP)),
    Hook("stPlotlyChart", "The test id of a chart.", "A page is open when all are drawn.", (_STOPWATCH,)),
    Hook("stBidiComponent", "How a component's test id starts.", "Its shadow root is searched.", (_STOPWATCH,)),
    Hook("stMetric", "The test id of a metric.", "It is all of the baseline's page.", ("benchmarks/pages.py",)),
    Hook("stSlider", "The test id of a slider.", "The baseline's are counted.", ("benchmarks/sliders.py",)),
    Hook("data-orientation", "An attribute of a slider's track.", "That is dragged.", ("benchmarks/sliders.py",)),
)


def serve(script: Path, flags: list[str]) -> None:
    """Do `streamlit run SCRIPT FLAGS…` in this process, until it is interrupted."""
    from streamlit.web import cli

    cli.main(["run", str(script), *flags], prog_name="rewards", standalone_mode=False)


def is_drawing_a_page() -> bool:
    """Whether this thread runs a page or one of its callbacks, and so can show elements."""
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    return get_script_run_ctx(suppress_warning=True) is not None


@contextmanager
def state_without_interruptions() -> Iterator[None]:
    """Use the session state without being stopped there by a rerun. Showing an element can still end the run."""
    from streamlit.runtime.state import get_session_state

    state = vars(get_session_state())
    check, state["_yield_callback"] = state["_yield_callback"], lambda: None
    try:
        yield
    finally:
        state["_yield_callback"] = check
