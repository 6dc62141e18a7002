"""Run axe-core on every page and on a report, light and dark: `make accessibility`.

It fails on a serious or critical finding, on chart labels that overlap, and on a page that scrolls sideways.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from playwright.sync_api import Page, ViewportSize

from scripts.browser import ROOT, chromium, serving

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
LAPTOP: ViewportSize = {"width": 1366, "height": 650}
PHONE: ViewportSize = {"width": 390, "height": 844}
SCHEMES: tuple[Literal["light", "dark"], ...] = ("light", "dark")
PATIENCE_MS = 240_000

PAGES = ("runs", "tune", "breakdown", "replay", "audit", "hunt", "train", "fit", "compare", "present")
EDITS = "&set=trim=0.5&mute=risk"  # for a visit whose name ends in "-edited"
VISITS = (
    "first-visit",  # first, while the workspace is empty
    *(f"{page}-trading" for page in PAGES),
    *(f"{page}-{sample}" for sample in ("grid", "text") for page in ("tune", "replay")),
    "hunt-car",
    "tune-trading-edited",
    "compare-trading-edited",
    "report-trading",
    "report-text",
)
ALSO_ON_A_PHONE = ("replay", "present", "report")

_AT_REST = """() => document.querySelector('[data-test-script-state="notRunning"] .st-key-hidden')
    && !document.querySelector('[data-testid="stSkeleton"]')"""
_AXE_FINDINGS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.flatMap((rule) =>
    rule.nodes.map((node) => [rule.impact, rule.id, node.html.slice(0, 200), node.failureSummary]))"""
_OVERLAPS = """(charts) => charts.flatMap((chart) => {
    const labels = [...chart.querySelectorAll("text")]
        .filter((it) => it.textContent.trim())
        .filter((it) => it.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
        .map((it) => ({ words: it.textContent, box: it.getBoundingClientRect() }));
    // A line of text has some 2 px of air above and below its letters.
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 5;
    return labels.flatMap((a, at) =>
        labels.slice(0, at).filter((b) => overlap(a.box, b.box)).map((b) => `"${b.words}" and "${a.words}"`));
})"""
_TOO_WIDE = "(boxes) => boxes.some((it) => it.scrollWidth > it.clientWidth + 1)"


class Barrier(NamedTuple):
    """Something that makes a page hard to use."""

    impact: str  # in axe's words: minor, moderate, serious or critical
    rule: str
    element: str
    advice: str = ""


def visit(page: Page, address: str, name: str, folder: Path) -> None:
    """Open one of VISITS. For a page of the app, wait until it is drawn."""
    title, sample, *edited = name.split("-")
    if title == "report":
        report = folder / f"{name}.html"
        command = [sys.executable, "-m", "rewards", "report", sample, "-o", str(report)]
        subprocess.run(command, check=True, capture_output=True)
        page.goto(report.as_uri())
        return
    path = f"/{title.removeprefix('tune')}?run={sample}{EDITS if edited else ''}"  # Tune is the default page
    page.goto(address if name == "first-visit" else address + path)
    for _ in range(3):  # a view may ask for more as soon as it is drawn
        page.wait_for_function(_AT_REST)
        page.wait_for_timeout(700)


def barriers(page: Page) -> Iterator[Barrier]:
    """What is wrong with the page as it stands, in the views' shadow roots too."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))
    yield from (Barrier(*found) for found in page.evaluate(_AXE_FINDINGS))
    for pair in page.locator("svg").evaluate_all(_OVERLAPS):
        yield Barrier("serious", "labels-overlap", pair)
    if page.locator('html, [data-testid="stMain"]').evaluate_all(_TOO_WIDE):
        yield Barrier("serious", "scrolls-sideways", "the page")


def looks(page: Page, name: str) -> Iterator[str]:
    """Show the page at each size and in each colour scheme, and name that look."""
    for size in (LAPTOP, PHONE) if name.startswith(ALSO_ON_A_PHONE) else (LAPTOP,):
        page.set_viewport_size(size)
        if name.startswith("report"):  # its figures are laid out for the width at which it opens
            page.reload()
            page.locator("body[data-ready]").wait_for()
        for scheme in SCHEMES:
            page.emulate_media(color_scheme=scheme)
            page.wait_for_timeout(1000)  # colours fade from one scheme to the other
            yield f"{name}-{size['width']}-{scheme}"


def sweep(names: list[str], pictures: Path | None) -> dict[Barrier, list[str]]:
    """Each barrier, with the looks that have it."""
    found = defaultdict(list)
    with serving() as address, chromium("--disable-gpu") as browser, tempfile.TemporaryDirectory() as folder:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        for name in names:
            page.set_viewport_size(LAPTOP)
            page.emulate_media(color_scheme="light")
            visit(page, address, name, Path(folder))
            for look in looks(page, name):
                here = list(barriers(page))
                print(f"{look}: {sum(map(is_serious, here))} serious or critical, of {len(here)}", flush=True)
                for barrier in here:
                    found[barrier].append(look)
                if pictures:
                    page.screenshot(path=pictures / f"{look}.png")
    return found


def is_serious(barrier: Barrier) -> bool:
    """Whether it fails the sweep."""
    return barrier.impact in ("serious", "critical")


def main() -> int:
    """Print each barrier once, with where it is. The exit code is 1 if any is serious."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("visits", nargs="*", default=list(VISITS), metavar="PAGE-SAMPLE", help="such as tune-grid")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="save a screenshot of each look there")
    arguments = parser.parse_args()
    found = sweep(arguments.visits, arguments.pictures)
    for barrier in sorted(found, key=lambda it: (is_serious(it), it)):
        print(f"\n{barrier.impact} {barrier.rule}: {barrier.element}")
        print(f"  on {', '.join(dict.fromkeys(found[barrier]))}\n  {' '.join(barrier.advice.split())}".rstrip())
    return int(any(map(is_serious, found)))


if __name__ == "__main__":
    sys.exit(main())
