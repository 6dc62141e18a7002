// The player for the grid world: one or two maps on the timeline, and an agent to follow on each.
import { amount, h, setOptions, setText } from "./dom.js";
import { columnFormat } from "./figures/columns.js";
import { Film } from "./film.js";
import { mapLegend } from "./map_legend.js";
import { MapView, bannerColor, mapTheme, tally, words } from "./map_view.js";
import { Player } from "./player.js";
import { BANNERS } from "./sprites.js";

const STEPS_A_SECOND = 5;
const AGENT_KEYS = ["agent", "beside_agent"]; // each pane's followed agent, in the URL

export class Arena extends Player {
  constructor(root, send) {
    super(root, send);
    root.classList.add("arena");
    Object.assign(this, { root, send, panes: [], followed: [], active: 0 });
    Object.assign(this.transport, { pace: () => STEPS_A_SECOND, onFrame: () => this.drawMaps() });
    const toggle = (checked) => h("input", { type: "checkbox", checked, onchange: () => this.draw() });
    [this.showView, this.zoom, this.heatOwn] = [true, false, false].map(toggle);
    this.heat = h("select", {
      onchange: () => {
        send({ type: "view", key: "heat", value: this.heat.value });
        this.draw();
      },
    });
    this.heatScale = h("span", { class: "heat-scale" });
    this.zoomLabel = h("label", null, this.zoom, "Zoom in");
    this.heatOwnLabel = h("label", null, this.heatOwn, "Followed agent only");
    this.maps = h("div", { class: "maps" });
    this.mapKey = h("div", { class: "legend map-key" });
    this.bag = h("p", { class: "bag" });
    this.event.before(this.bag);
    const heat = h("label", null, "Heat map", this.heat);
    const options = h(
      "div",
      { class: "options" },
      h("label", null, this.showView, "View and trail"),
      this.zoomLabel,
      heat,
      this.heatOwnLabel,
      this.heatScale,
    );
    this.row.before(h("div", { class: "board" }, options, this.maps, this.mapKey));
    this.observer.observe(this.maps);
  }

  update(data, bulk, settled) {
    if (bulk !== this.bulk) this.buildPanes(bulk);
    if (settled || this.followed.length !== bulk.panes.length) this.followed = [...data.followed];
    this.active = Math.min(this.active, bulk.panes.length - 1);
    const { buckets, terms } = data.panel;
    const choices = [
      ["", "None"],
      ["total", "All reward"],
      ...buckets.flatMap((bucket, index) => [
        [`bucket:${bucket.name}`, bucket.label],
        ...terms.filter((it) => it.bucket === index && it.fired).map((it) => [`term:${it.name}`, `\u2003${it.label}`]),
      ]),
    ];
    const wanted = settled ? data.heat : this.heat.value;
    setOptions(this.heat, choices, choices.some(([value]) => value === wanted) ? wanted : "");
    super.update(data, bulk, settled);
  }

  buildPanes(bulk) {
    this.panes = bulk.panes.map((pane, index) => {
      const follow = (agent) => this.follow(index, agent);
      const view = new MapView(this.tooltip, follow);
      const rows = pane.tracks.map((at) => {
        const { agent, name, role, about } = bulk.tracks[at];
        const badge = h("span", { class: "badge" }, String(pane.tracks.indexOf(at)));
        const [total, bar] = [h("b"), h("i")];
        const attributes = {
          class: "plain score",
          type: "button",
          title: `Follow ${name}: ${about}`,
          "data-agent": agent,
        };
        return {
          at,
          badge,
          total,
          bar,
          element: h(
            "button",
            { ...attributes, onclick: () => follow(agent) },
            badge,
            h("span", null, role),
            total,
            bar,
          ),
        };
      });
      const scores = h(
        "div",
        { class: "scores" },
        h("h4", null, `${pane.title}: ${this.store.returnName.toLowerCase()} so far`),
        rows.map((row) => row.element),
      );
      return {
        ...pane,
        film: new Film(pane.film),
        view,
        rows,
        element: h("div", { class: "pane" }, view.element, scores),
      };
    });
    this.maps.replaceChildren(...this.panes.map((pane) => pane.element));
    this.root.classList.toggle("two", this.panes.length > 1);
    this.zoomLabel.hidden = this.panes.every(({ film }) => Math.max(film.rows, film.columns) <= 16);
    this.theme = null;
  }

  follow(pane, agent) {
    this.active = pane;
    this.followed[pane] = agent;
    this.send({ type: "view", key: AGENT_KEYS[pane], value: agent });
    this.draw();
  }

  trackOf(pane) {
    const tracks = this.panes[pane].tracks.map((at) => this.tracks[at]);
    return tracks.find((track) => track.agent === this.followed[pane]) ?? tracks[0];
  }

  get track() {
    return this.trackOf(this.active);
  }

  /** With one episode, the followed agent's strip and everyone's return. With two, one of each for both. */
  charted() {
    const two = this.panes.length > 1;
    const name = (track) => `${two ? `${this.panes[track.pane].title} · ` : ""}${track.name} · ${track.about}`;
    const followed = this.panes.map((_, pane) => this.trackOf(pane));
    return {
      strips: followed.map((track) => ({ track, label: `Reward on this step: ${name(track)}` })),
      returns: (two ? followed : this.tracks).map((track, index) => ({
        track,
        label: two ? name(track) : track.name,
        color: BANNERS[index % BANNERS.length],
      })),
    };
  }

  draw() {
    if (!this.bulk) return;
    this.readTheme();
    this.heats = null;
    this.tooltip.hide(); // its numbers may be out of date
    super.draw();
  }

  readTheme() {
    const theme = mapTheme(this.root);
    if (theme.page === this.theme?.page) return;
    this.theme = theme;
    this.mapKey.replaceChildren(
      ...mapLegend(
        this.theme,
        this.panes.map((pane) => pane.film),
      ),
    );
  }

  /** For each pane, what the chosen part paid in each cell over the whole episode, on one scale. */
  measureHeat() {
    const choice = this.heat.value;
    this.heatOwnLabel.hidden = this.heatScale.hidden = !choice;
    if (!choice) return [];
    const { terms, buckets, model } = this.store.panel;
    const chosen = (term) => ["total", `term:${term.name}`, `bucket:${buckets[term.bucket].name}`].includes(choice);
    const masked = this.coefficients.map((value, column) => (chosen(terms[model.columns[column]]) ? value : 0));
    const maps = this.panes.map(({ film, tracks }, pane) => {
      const cells = new Map();
      for (const track of this.heatOwn.checked ? [this.trackOf(pane)] : tracks.map((at) => this.tracks[at])) {
        this.store.totals(track.matrix, track.steps.length, masked).forEach((value, step) => {
          const [row, column] = film.where(track.agent, step + 1);
          const cell = row * film.columns + column;
          if (Math.abs(value) > 1e-12) cells.set(cell, (cells.get(cell) ?? 0) + value);
        });
      }
      return cells;
    });
    const largest = Math.max(0, ...maps.flatMap((cells) => [...cells.values()].map(Math.abs)));
    this.heatScale.replaceChildren(
      ...(largest ? [amount(-largest), h("i"), `+${amount(largest)}`] : ["nothing was paid"]),
    );
    const label = `${this.heat.selectedOptions[0].text.trim()}, whole episode`;
    return maps.map((cells) => ({ cells, largest: largest || 1, label }));
  }

  drawMaps() {
    const { step, progress } = this.transport;
    this.heats ??= this.measureHeat();
    this.panes.forEach(({ film, view, tracks: own }, pane) => {
      const tracks = own.map((at) => this.tracks[at]);
      const ended = step >= film.last;
      view.draw({
        film,
        frame: Math.min(step + 1, film.last),
        progress: ended ? 1 : progress,
        followed: this.trackOf(pane).agent,
        showView: this.showView.checked,
        zoom: this.zoom.checked && !this.zoomLabel.hidden,
        rewards: ended ? [] : tracks.map((track) => [track.agent, track.rewards[step]]),
        roles: new Map(tracks.map((track) => [track.agent, track.about])),
        heat: this.heats[pane],
        theme: this.theme,
      });
    });
  }

  showStep() {
    super.showStep();
    const { step } = this.transport;
    const reach = Math.max(1e-9, ...this.tracks.map((track) => Math.abs(track.running.at(-1))));
    const soFar = ({ running }) => running[Math.min(step, running.length - 1)];
    const format = columnFormat(this.tracks.map(soFar));
    this.panes.forEach(({ film, rows }, pane) => {
      for (const { at, badge, total, bar, element } of rows) {
        const track = this.tracks[at];
        const body = film.get("agents", track.agent, step + 1);
        const value = soFar(track);
        badge.style.background = bannerColor(film.banner(body.faction, step + 1));
        bar.style.cssText = `width:${Math.min(100, (100 * Math.max(0, value)) / reach)}%;background:${this.panes.length > 1 ? "var(--soft)" : BANNERS[at % BANNERS.length]}`;
        setText(total, format(value));
        element.classList.toggle("dead", !body.alive);
        element.ariaPressed = track === this.trackOf(pane);
      }
    });
    const { track } = this;
    const { film } = this.panes[this.active];
    const body = film.get("agents", track.agent, step + 1);
    const [carried, worn] = film.get("bags", track.agent, step + 1);
    const banner = film.banner(body.faction, step + 1);
    const side = banner < 0 ? "alone" : body.leader ? "leads a faction" : `follows ${words(film.agents[banner])}`;
    const state = body.alive ? `HP ${body.hp}/${body.maxHp} · fed ${body.hunger}/${body.maxHunger} · ${side}` : "Dead";
    setText(this.heading, `${track.name} · ${track.about}`);
    setText(this.bag, `${state}\nCarries: ${tally(carried) || "nothing"}\nEquipped: ${tally(worn) || "nothing"}`);
    this.bag.title = this.bag.textContent;
    this.drawMaps();
  }
}
