"""Use the app as a person would, and read back what it shows."""

import time
from urllib.parse import parse_qs, urlencode, urlparse

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

DOUBLE_CLICK_SECONDS = 0.4
NOTHING_ON_ITS_WAY = """() => !globalThis.rewardDeskOutbox?.entries.length
    && !globalThis.slowLine?.outgoing.length && !globalThis.slowLine?.incoming.length"""


class App:
    def __init__(self, page, address):
        self.page, self.address = page, address
        self.clicked_at = 0

    def open(self, path="", /, **params):
        self.page.goto(f"{self.address}/{path}?{urlencode(params, doseq=True)}")
        ready = {"": ".paid .net", "replay": ".timeline .cursor", "breakdown": ".waterfall .step"}
        self.page.locator(ready.get(path, "text=Score a pair")).first.wait_for(state="attached")
        self.settle()

    def go(self, title):
        self.page.get_by_role("link", name=title, exact=True).click()
        self.page.wait_for_function("title => document.title.startsWith(title)", arg=title)
        self.settle()

    def settle(self):
        """Wait until Python has answered everything sent so far."""
        for _ in range(2):
            self.page.wait_for_timeout(120)
            self.page.wait_for_function(NOTHING_ON_ITS_WAY)
            expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
            if self.page.locator(".desk").count():
                self.page.wait_for_function(
                    "root => root.view.settled && !root.view.store?.local.size || !root.isConnected",
                    arg=self.page.locator(".desk").first.element_handle(),
                )

    def view(self, expression):
        """A value from the mixer or the player, after the next frame."""
        script = (
            f"async root => {{ await new Promise(requestAnimationFrame); const v = root.view; return {expression} }}"
        )
        return self.page.locator(".desk").first.evaluate(script)

    @property
    def returns(self):
        return self.view("[...v.returns]")

    @property
    def params(self):
        return parse_qs(urlparse(self.page.url).query)

    def knob(self, name):
        return self.page.locator(f'.knob[data-knob="{name}"]')

    def value(self, name):
        return float(self.knob(name).locator(".number").input_value())

    def type(self, name, text):
        self.knob(name).locator(".number").fill(str(text))
        self.page.keyboard.press("Enter")
        self.settle()

    def click(self, name):
        """One click. It waits until it can't be taken for the second half of a double click."""
        self.page.wait_for_timeout(max(0, self.clicked_at + DOUBLE_CLICK_SECONDS - time.monotonic()) * 1000)
        self.page.get_by_role("button", name=name).first.click()
        self.clicked_at = time.monotonic()
        self.settle()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def press_slider(self, name, to):
        """Take a slider by its thumb to a share of its track, and keep holding it."""
        slider = self.knob(name).locator("[type=range]")
        slider.scroll_into_view_if_needed()
        box, at = slider.bounding_box(), slider.evaluate("it => (it.value - it.min) / (it.max - it.min)")
        self.press(
            box["x"] + 7 + at * (box["width"] - 14), box["y"] + box["height"] / 2, (to - at) * (box["width"] - 14), 0
        )

    def press(self, x, y, right, down):
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + right, y + down, steps=8)

    def release(self):
        self.page.mouse.up()
        self.settle()
