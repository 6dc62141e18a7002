import shutil

import pytest

from scripts.browser import VIEWPORT, chromium, serving
from tests.browser.driver import App

# Chromium draws each new window's toolbar as web pages, which costs a second or two of CPU in every test.
_TOOLBAR = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI"
)
# Only the last --disable-features counts, so Playwright's own are repeated.
_AS_PLAYWRIGHT_HAS_IT = (
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,"
    "LensOverlay,MediaRouter,PaintHolding,SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning,"
    "AvoidCorsURLLoaderRestartOnRedirect,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch"
)
# Without a graphics card, each frame of a spinner or a fade is paid for by the cores that the server needs.
_KEEP_STILL = """addEventListener("DOMContentLoaded", () => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("*, ::before, ::after { animation: none !important; transition: none !important }");
  document.adoptedStyleSheets = [sheet];
})"""


@pytest.fixture(scope="session")
def browser():
    features = f"--disable-features={_TOOLBAR},{_AS_PLAYWRIGHT_HAS_IT}"
    with chromium("--disable-gpu", "--process-per-site", features) as browser:
        yield browser


@pytest.fixture(scope="session")
def context(browser):
    """The profile of every test's `page`, so that Streamlit's scripts are fetched once."""
    with browser.new_context(viewport=VIEWPORT) as context:
        context.add_init_script(_KEEP_STILL)
        yield context


@pytest.fixture(scope="session")
def server_home(tmp_path_factory):
    """The data folder of the server that the tests share."""
    return tmp_path_factory.mktemp("server")


@pytest.fixture(autouse=True)
def empty_workspace(server_home):
    shutil.rmtree(server_home / "workspaces", ignore_errors=True)


@pytest.fixture(scope="session")
def address(server_home, context):
    with serving(home=server_home) as address, context.new_page() as idle_tab:
        idle_tab.goto(f"{address}/_stcore/health")  # it keeps the site's process alive, with the scripts it compiled
        yield address


@pytest.fixture
def page(context):
    """A tab that must end with no script error, no fault shown and no request beyond this machine."""
    page = context.new_page()
    faults = []

    def note_outside_request(request):
        if not request.url.startswith(("http://127.0.0.1", "blob:", "data:")):
            faults.append(request.url)

    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", note_outside_request)
    yield page
    faults += page.get_by_text("a fault of its own").all_inner_texts()
    faults += page.get_by_test_id("stException").all_inner_texts()
    page.close()
    context.clear_cookies()
    assert faults == []


@pytest.fixture
def app(page, address):
    return App(page, address)
