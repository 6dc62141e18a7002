// The frame that the mixer's charts share: a title, a finding, a legend, and a plot with hover and click.
import { h, svg } from "./dom.js";
import { redraw } from "./drag/sketch.js";

export const episodeName = ([episode, agent]) =>
  `Episode ${episode}${agent === null ? "" : ` · ${agent.replaceAll("_", " ")}`}`;

export class Chart {
  /** A subclass supplies `render(state)`, which returns the plot's elements, and `find(x, y)`. */
  constructor(name, store, tooltip) {
    Object.assign(this, { store, tooltip, zoom: 1 });
    this.title = h("h3");
    this.controls = h("div", { class: "controls" });
    this.finding = h("p", { class: "finding" });
    this.legend = h("div", { class: "legend" });
    this.plot = svg("svg", {
      role: "img",
      onpointermove: (event) => this.hover(event),
      onpointerleave: () => tooltip.hide(),
      onclick: (event) => this.replay(this.target(event)),
    });
    const head = h("header", null, this.title, this.controls);
    this.element = h(
      "section",
      { class: `card chart ${name}` },
      head,
      this.finding,
      h("div", { class: "plot" }, this.plot),
      this.legend,
    );
  }

  select(label, onchange) {
    const select = h("select", { onchange: () => onchange(select.value) });
    this.controls.append(h("label", null, label, select));
    return select;
  }

  /** `entries()` is called only when `key` changes. */
  setLegend(key, entries) {
    if (key === this.legendKey) return;
    this.legendKey = key;
    this.legend.replaceChildren(...entries().map(([symbol, text]) => h("span", null, symbol, text)));
  }

  target(event) {
    const box = this.plot.getBoundingClientRect();
    return this.state ? this.find((event.clientX - box.left) / this.zoom, (event.clientY - box.top) / this.zoom) : null;
  }

  hover(event) {
    const found = this.target(event);
    const opens = Boolean(this.idOf(found));
    this.plot.style.cursor = opens ? "pointer" : "";
    if (found) this.tooltip.show(event, found.title, found.rows, opens && (found.hint ?? "Click to replay"));
    else this.tooltip.hide();
  }

  update() {}

  /** What `find` returned names an episode by its `id`, or by its place in the matrix. */
  idOf(found) {
    return this.store.replays ? (found?.id ?? this.state?.bulk.ids[found?.episode]) : null;
  }

  replay(found) {
    if (!this.idOf(found)) return;
    const [episode, agent] = this.idOf(found);
    this.store.send({ type: "replay", episode, agent });
  }

  /** An episode's name with its policy. */
  describe(index, labels = null) {
    const { ids, groups, group } = this.state.bulk;
    const [name, tag] = [episodeName(ids[index]), group && (labels?.[group[index]] ?? groups[group[index]].label)];
    // A hunt's episodes are called POLICY-SEED, which says it all.
    if (tag && ids[index][0].startsWith(`${tag.toLowerCase().replaceAll(" ", "_")}-`)) {
      return name.replace("Episode ", "");
    }
    return tag && !name.toLowerCase().endsWith(` · ${tag.toLowerCase()}`) ? `${name} · ${tag}` : name;
  }

  measure() {
    [this.width, this.height] = [this.plot.clientWidth / this.zoom, this.plot.clientHeight / this.zoom];
  }

  draw(state) {
    this.state = state;
    const box = `0 0 ${this.width} ${this.height}`; // so that it also fits a printed page
    if (box !== this.plot.getAttribute("viewBox")) this.plot.setAttribute("viewBox", box);
    redraw(this.plot, () => this.render(state));
    this.plot.ariaLabel = `${this.title.textContent} ${this.finding.textContent}`;
  }
}
