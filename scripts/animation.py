"""Film the README's animation, a drag that flips the winner: `make docs`."""

from io import BytesIO

from PIL import Image

from scripts.browser import ROOT, chromium, serving

KNOB, START, END, FRAMES = "trim", 1.0, 0.1, 18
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
    track, scene = slider.bounding_box(), page.locator(".scene").bounding_box()
    assert track is not None and scene is not None
    scene.update({"x": scene["x"] - 20, "width": scene["width"] + 40})
    low, high = slider.evaluate("it => [+it.min, +it.max]")
    frames, winners = [], []
    for at in range(FRAMES + 1):
        share = (START + (END - START) * at / FRAMES - low) / (high - low)
        page.mouse.move(track["x"] + 7 + share * (track["width"] - 14), track["y"] + track["height"] / 2)
        if at == 0:
            page.mouse.down()
        page.wait_for_timeout(200)
        frames.append(Image.open(BytesIO(page.screenshot(clip=scene))).convert("RGB"))
        winners.append(page.locator(".bar-row.first .bar-name span").first.inner_text())

assert winners[0] != winners[-1], "the drag did not flip the winner"
palette = frames[-1].quantize(64)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
durations = [RESTING_MS, *[MOVING_MS] * (FRAMES - 1), RESTING_MS]
first.save(ROOT / "docs" / "drag.gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
