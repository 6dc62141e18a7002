"""Take the pictures of the README and the guides, by doing what they say: `make docs`.

To take only some, name them: `python -m scripts.screenshot tune control`.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page

from scripts.browser import ROOT, VIEWPORT, chromium, serving

DOCS = ROOT / "docs"
GUIDES = DOCS / "guides"
HUNT_MS = 300_000
SETTLING_MS = 3000


def tune(browser: Browser) -> None:
    """The README's Tune page."""
    with _opened(browser, "/?run=trading&set=trim=0.5&set=pnl_tier.loss_15.value=-0.3&set=pnl=20") as page:
        page.locator(".paid .part").first.wait_for()
        _save(page, DOCS / "tune.png")


def control(browser: Browser) -> None:
    """The exploit that Hunt finds in the hopper's reward."""
    with _files_of("control") as folder:
        subprocess.run([sys.executable, "record.py"], cwd=folder, check=True)
        arguments = str(folder / "hopper-run"), "--code", str(folder / "my_reward.py"), "--read", "outcome=x_position"
        with _opened(browser, "/hunt", *arguments) as page:
            page.get_by_role("button", name="Hunt for an exploit").click()
            page.get_by_text("An exploit was found").first.wait_for(timeout=HUNT_MS)
            page.locator(".winner").wait_for()
            _save(page, GUIDES / "hunt.png")


def language_models(browser: Browser) -> None:
    """The search for the hack, and the two graders side by side."""
    with _files_of("language-models") as folder:
        subprocess.run([sys.executable, DOCS / "examples" / "grpo_log.py"], cwd=folder, check=True)
        log = str(folder / "grpo.jsonl")
        with _opened(browser, "/replay", log) as page:
            page.get_by_placeholder("Filter by").fill('matches(completion, "[0-9] or [0-9]")')
            page.keyboard.press("Enter")
            page.get_by_role("button", name="Clear").first.wait_for()
            _save(page, GUIDES / "search.png")
        with _opened(browser, "/compare?reward=own&reward=code", log, "--code", str(folder / "graders.py")) as page:
            page.get_by_role("button", name="Report").wait_for()
            _save(page, GUIDES / "compare.png")


def presenting(browser: Browser) -> None:
    """A drafted story, being edited."""
    with _opened(browser, "/present?run=trading&set=trim=0.2&scene=2") as page:
        page.get_by_text("Edit story").click()
        page.get_by_role("textbox", name="Caption").wait_for()
        _save(page, GUIDES / "story.png")


@contextmanager
def _files_of(guide: str) -> Iterator[Path]:
    """A folder with each of the guide's Python blocks, in the file that its first line names."""
    text = (GUIDES / f"{guide}.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", text, re.DOTALL):
            Path(folder, name).write_text(code, encoding="utf-8")
        yield Path(folder)


@contextmanager
def _opened(browser: Browser, url: str, *arguments: str) -> Iterator[Page]:
    with serving(*arguments) as address, browser.new_page(viewport=VIEWPORT) as page:
        page.set_default_timeout(90_000)
        page.goto(address + url)
        yield page


def _save(page: Page, path: Path) -> None:
    """With a palette, which makes the file smaller."""
    page.mouse.move(0, 0)
    page.wait_for_timeout(SETTLING_MS)
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(path, optimize=True)


if __name__ == "__main__":
    takers = {take.__name__: take for take in (tune, control, language_models, presenting)}
    with chromium() as browser:
        for name in sys.argv[1:] or takers:
            takers[name](browser)
