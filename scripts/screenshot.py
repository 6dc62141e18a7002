"""Take the README's picture of the Tune page: `make docs`."""

from scripts.browser import ROOT, VIEWPORT, chromium, serving

with serving() as address, chromium() as browser:
    page = browser.new_page(viewport=VIEWPORT)
    page.goto(f"{address}/?run=trading&set=trim=0.5&set=pnl_tier.loss_15.value=-0.3&set=pnl=20")
    page.locator(".paid .part").first.wait_for()
    page.wait_for_timeout(1500)
    page.screenshot(path=ROOT / "docs" / "tune.png")
