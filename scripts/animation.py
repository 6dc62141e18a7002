"""Film the README's animation, a drag that flips the winner: `make docs`."""

from io import BytesIO

from PIL import Image

from scripts.browser import ROOT, chromium, serving

KNOB = "trim"
START, END = 1.0, 0.1
FRAMES = 18
SCENE = "/present?run=trading&scene=3"
MOVING_MS, RESTING_MS = 140, 1800
POINTER = """() => {
  const pointer = document.body.appendChild(document.createElement("div"));
  pointer.style.cssText = `position: fixed; z-index: 9999999; width: 38px; height: 38px; margin: -19px;
    border-radius: 50%; background: #4353c944; pointer-events: none`;
  addEventListener("pointermove", (event) => {
    Object.assign(pointer.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
  });
}"""

with serving() as address, chromium() as browser:
    page = browser.new_page(viewport={"width": 1100, "height": 720}, reduced_motion="reduce")
    page.goto(address + SCENE)
    slider = page.locator(f'[data-knob="{KNOB}"] [type=range]')
    slider.wait_for()
    page.wait_for_timeout(1500)
    page.evaluate(POINTER)
    track = slider.bounding_box()
    scene = page.locator(".scene").bounding_box()
    assert track is not None and scene is not None
    scene.update({"x": scene["x"] - 20, "width": scene["width"] + 40})
    low, high = slider.evaluate("input => [+input.min, +input.max]")
    frames = []
    winners = []
    for frame_number in range(FRAMES + 1):
        share = (START + (END - START) * frame_number / FRAMES - low) / (high - low)
        page.mouse.move(track["x"] + 7 + share * (track["width"] - 14), track["y"] + track["height"] / 2)
        if frame_number == 0:
            page.mouse.down()
        page.wait_for_timeout(200)
        frames.append(Image.open(BytesIO(page.screenshot(clip=scene))).convert("RGB"))
        winners.append(page.locator(".bar-row.first .bar-name span").first.inner_text())

assert winners[0] != winners[-1], "the drag did not flip the winner"
palette = frames[-1].quantize(64)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
durations = [RESTING_MS, *[MOVING_MS] * (FRAMES - 1), RESTING_MS]
first.save(ROOT / "docs" / "drag.gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
