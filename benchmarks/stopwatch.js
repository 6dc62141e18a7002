// Timing inside the page, so that the driver's own delays do not count. It is loaded before any page's scripts.

globalThis.stopwatch = {
  /** Resolves once the next frame has been laid out and painted. */
  painted: () =>
    new Promise((resolve) =>
      requestAnimationFrame(() => {
        const channel = new MessageChannel();
        channel.port1.onmessage = resolve;
        channel.port2.postMessage(null);
      }),
    ),

  /** The time at the end of the first frame after which `done()` holds. */
  async until(done) {
    const deadline = performance.now() + 120_000;
    while (performance.now() < deadline) {
      await this.painted();
      const now = performance.now();
      if (done()) return now;
    }
    throw new Error(`The page never got to: ${done}`);
  },

  /** Start at the next event of a type. `result` gives the seconds until `done()`, and what `read()` gives then. */
  arm(type, done, read = () => null) {
    const started = new Promise((resolve) => addEventListener(type, resolve, { capture: true, once: true }));
    this.result = started.then(async (event) => [((await this.until(done)) - event.timeStamp) / 1000, read()]);
  },

  /** Like `arm`, until each of `charts()`, a text for what a chart shows, is drawn and is not what it is now. */
  armRepaint(type, charts, read) {
    const before = charts();
    const repainted = (now) => now.length === before.length && now.every((it, at) => it && it !== before[at]);
    this.arm(type, () => repainted(charts()), read);
  },

  /** A knob's value in the mixer, the returns on its charts, and the positions of their episodes in the run. */
  shown(view, knob) {
    return [view.store.value(knob), [...view.returns], [...view.shown[0].state.bulk.matrix.source.positions]];
  },

  /**
   * Give a slider a new value on every frame for a second, and count the frames that show one. The driver's pointer
   * waits for each event's answer, so it can't do that as a real pointer does.
   */
  async sweep(view, slider) {
    const [start, low, span] = [performance.now(), +slider.min, slider.max - slider.min];
    let [frames, drawn, isSampled] = [0, view.returns, false];
    for (let frame = 0; performance.now() - start < 1000; frame++) {
      slider.value = low + span * (0.3 + 0.01 * Math.abs((frame % 80) - 40));
      slider.dispatchEvent(new Event("input"));
      await new Promise(requestAnimationFrame);
      frames += view.returns !== drawn && !view.store.behind;
      isSampled ||= view.store.sample !== null;
      drawn = view.returns;
    }
    return [frames / ((performance.now() - start) / 1000), isSampled];
  },

  /** The elements that match, in the page and in its components. */
  find(selector) {
    const hosts = [...document.querySelectorAll("[data-testid^=stBidiComponent], [data-testid^=stBidiComponent] > *")];
    const roots = [document, ...hosts.map((it) => it.shadowRoot).filter(Boolean)];
    return roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  },

  /** Whether a page's script has ended, and `selector` and all its Plotly charts are drawn. */
  shows(title, selector) {
    return (
      document.title.startsWith(title) &&
      document.querySelector("[data-testid=stApp]")?.dataset.testScriptState === "notRunning" &&
      !document.querySelector("[data-stale=true], [data-testid=stSkeleton]") &&
      this.find("[data-testid=stPlotlyChart]").every((it) => it.querySelector(".main-svg")) &&
      this.find(selector).length > 0
    );
  },
};
