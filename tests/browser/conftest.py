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


@pytest.fixture(scope="session")
def browser():
    with chromium("--disable-gpu", f"--disable-features={_TOOLBAR},{_AS_PLAYWRIGHT_HAS_IT}") as browser:
        yield browser


@pytest.fixture(scope="session")
def server_home(tmp_path_factory):
    """The data folder of the server that the tests share."""
    return tmp_path_factory.mktemp("server")


@pytest.fixture(autouse=True)
def empty_workspace(server_home):
    shutil.rmtree(server_home / "workspaces", ignore_errors=True)


@pytest.fixture(scope="session")
def address(server_home):
    with serving(home=server_home) as address:
        yield address


@pytest.fixture
def page(browser):
    """A tab that must end with no script error, no fault shown and no request beyond this machine."""
    page = browser.new_page(viewport=VIEWPORT)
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
    assert faults == []


@pytest.fixture
def app(page, address):
    return App(page, address)
