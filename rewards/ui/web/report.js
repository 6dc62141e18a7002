// Runs the app's views inside the offline report. With no Python to confirm them, moved knobs stay in each view's store.
import { h } from "./dom.js";
import { Mixer } from "./mixer.js";
import { Settings } from "./settings.js";
import { Slide } from "./slide.js";
import { unpack } from "./unpack.js";

const everyOf = (selector) => [...document.querySelectorAll(selector)];

function inflated(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** A view in a shadow root of its own, as in the app. */
function embed(host, styles, { data, bulk, recipe }, build) {
  const root = h("div", { tabindex: -1 });
  host.replaceChildren();
  host.attachShadow({ mode: "open" }).append(h("style", null, styles), root);
  const view = (root.view = build(root));
  data.panel.recipes = { basis: "report", get: () => recipe ?? null };
  view.update(data, bulk, true);
  for (const knob of root.querySelectorAll(".knob:has([type=range]:disabled)"))
    knob.title = `Fixed in this report: ${view.store.knobs.get(knob.dataset.knob).whyFixed}`;
  const transport = view.player?.transport;
  if (transport) transport.takes = (event) => event.composedPath().includes(root);
  return view;
}

function onEveryMove(store, react) {
  const { onChange } = store;
  store.onChange = () => (onChange(), react());
  react();
}

/** A store with no knobs, for a command that no slider changes. */
const fixed = () => ({ knobs: new Map(), local: new Map(), moved: [], onChange() {} });

function settingsOf({ store }, command) {
  const settings = new Settings(store, command);
  onEveryMove(store, () => settings.draw());
  return settings.element;
}

const embedScene = (host, styles, scene) => embed(host, styles, scene, (root) => new Slide(root, () => {}, scene.data));

function showMixer({ styles, mixer: payload }) {
  const host = document.querySelector("#mixer .view");
  const send = ({ type, key, value }) => {
    if (type === "view" && key === "by") mixer.update({ ...payload.data, by: value }, payload.bulk, false);
  };
  const mixer = embed(host, styles, payload, (root) => {
    const view = new Mixer(root, send);
    view.store.replays = false;
    return view;
  });
  host.after(settingsOf(mixer, payload.command));
  // Shares, counts and response curves follow a plain weight. For any other knob they need Python.
  const weights = new Set(payload.data.panel.terms.map((term) => term.name));
  const { store, panel } = mixer;
  onEveryMove(store, () => {
    const isRescaled = store.moved.some((name) => !weights.has(name) && store.knobs.get(name).live);
    panel.element.classList.toggle("rescaled", isRescaled);
    panel.element.classList.toggle("outdated", isRescaled || store.reshaped);
  });
  return mixer;
}

function showReplays({ styles, replays }, mixer) {
  const tabs = everyOf("#replays .tabs button");
  let slide;
  const open = (index) => {
    slide?.destroy();
    const host = h("div", { class: "view alone" });
    document.querySelector("#replays .replay").replaceChildren(host);
    slide = embedScene(host, styles, replays[index]);
    slide.store.local = mixer.store.local;
    slide.store.onChange();
    tabs.forEach((tab, at) => (tab.ariaPressed = at === index));
  };
  tabs.forEach((tab, index) => tab.addEventListener("click", () => open(index)));
  for (const button of everyOf("#compare [data-replay]"))
    button.addEventListener("click", () => {
      open(replays.findIndex(({ tab }) => tab === button.dataset.replay));
      document.getElementById("replays").scrollIntoView();
    });
  open(0);
  onEveryMove(mixer.store, () => slide.store.onChange());
}

async function showFigures({ figures }) {
  document.body.append(h("script", null, await inflated("report-plotly").text()));
  const ink = "#7b8090"; // it reads on a light page, a dark one and paper
  const clear = "rgba(0,0,0,0)";
  const drawn = everyOf(".plotly-figure").map(async (element, index) => {
    const { data, layout } = figures[index];
    const axis = { automargin: true, gridcolor: "#8884", zerolinecolor: "#8888" };
    element.replaceChildren();
    const font = { family: getComputedStyle(element).fontFamily, size: 14, color: ink };
    const themed = { ...layout, font, paper_bgcolor: clear, plot_bgcolor: clear };
    for (const name of ["xaxis", "yaxis"]) themed[name] = { ...layout[name], ...axis };
    const bars = data.map((trace) => ({ ...trace, cliponaxis: false }));
    // On a narrow page the bars give up room, or their numbers would run into the names.
    const [low, high] = layout.xaxis.range;
    const falls = bars[0].x.some((value) => value < 0);
    if (falls && element.clientWidth < 480) themed.xaxis.range = [low - 0.35 * (high - low), high];
    await Plotly.newPlot(element, bars, themed, { staticPlot: true, responsive: true });
  });
  await Promise.all(drawn);
}

/** A printed page is laid out before any redraw can run, so the views take its width beforehand. */
function fitToPaper(printing) {
  document.body.classList.toggle("paper", printing);
  for (const host of everyOf(".view")) {
    const { view } = host.shadowRoot.lastElementChild;
    host.classList.toggle("paper", printing);
    view.player?.draw();
    view.draw();
  }
  for (const element of everyOf(".js-plotly-plot"))
    Plotly.relayout(element, { width: printing ? element.clientWidth : null });
}

async function start() {
  const report = unpack(new Uint8Array(await inflated("report-data").arrayBuffer()));
  document.body.classList.add("running");
  everyOf("#story .view").forEach((host, index) => {
    const scene = report.scenes[index];
    const slide = embedScene(host, report.styles, scene);
    const summary = h("summary", null, `The command${scene.commands.length > 1 ? "s" : ""} for this scene`);
    const lines = scene.commands.map((command) => settingsOf(command.follows ? slide : { store: fixed() }, command));
    const folded = h("details", { class: "command" }, summary, lines);
    host.after(folded);
    onEveryMove(slide.store, () => (folded.open ||= slide.store.moved.length > 0));
  });
  const mixer = showMixer(report);
  if (report.replays.length) showReplays(report, mixer);
  addEventListener("beforeprint", () => fitToPaper(true));
  addEventListener("afterprint", () => fitToPaper(false));
  await showFigures(report);
  document.body.dataset.ready = "true";
}

start();
