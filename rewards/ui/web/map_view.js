// One episode's map on a canvas, with hover and click.
import { clamp, fixed, h, plural, signed } from "./dom.js";
import { BANNERS, LINKS, SOLO, SPRITES, drawLink, heatColor, terrainColor, write } from "./sprites.js";

const ZOOM_CELLS = 15;
const TRAIL_STEPS = 24;
const LINK_OF = {
  hit: "hit", hit_ally: "hit", missed: "miss", blocked: "miss", gave: "gift", revived: "gift", traded: "trade", guarded: "guard",
  mauled: "hit", unharmed: "miss",
}; // prettier-ignore
export const words = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

export function tally(items) {
  const counts = new Map();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].map(([item, count]) => item.replaceAll("_", " ") + (count > 1 ? ` ×${count}` : "")).join(", ");
}

export const bannerColor = (banner) => (banner < 0 ? SOLO : BANNERS[banner % BANNERS.length]);

/** The colours of `root` as a canvas takes them, and whether they are those of a dark page. */
export function mapTheme(root) {
  const probe = root.appendChild(h("span"));
  const read = (name) => ((probe.style.color = `var(--${name})`), getComputedStyle(probe).color);
  const theme = Object.fromEntries(["page", "accent", "good", "bad"].map((name) => [name, read(name)]));
  probe.remove();
  return { ...theme, dark: theme.page.match(/[\d.]+/g)[1] < 128 };
}

export class MapView {
  constructor(tooltip, onPick) {
    this.canvas = h("canvas", {
      role: "img",
      "aria-label": "The map",
      onpointermove: (event) => this.hover(event, tooltip),
      onpointerleave: () => tooltip.hide(),
      onclick: (event) => this.agentsAt(this.cellAt(event)).slice(0, 1).forEach(onPick),
    });
    this.element = h("div", { class: "map" }, this.canvas);
  }

  /**
   * `scene` has the film, the frame, how far the step into it has got (`progress`), the followed agent, whether to show
   * its view and to zoom on it, each agent's reward, the heat by cell, and the theme.
   */
  draw(scene) {
    const { film, frame, progress, followed, theme } = (this.scene = scene);
    const [width, height] = [this.element.clientWidth, this.element.clientHeight].map((it) =>
      Math.round(it * devicePixelRatio),
    );
    if (!width || !height) return;
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    const slide = Math.min(1, progress * 2.2);
    const place = (id) => {
      const now = film.where(id, frame);
      const before = now && (film.where(id, frame - 1) ?? now);
      return now && [1, 0].map((axis) => before[axis] + (now[axis] - before[axis]) * slide + 0.5);
    };
    const [across, down] = [film.columns, film.rows].map((count) => (scene.zoom ? Math.min(count, ZOOM_CELLS) : count));
    const size = Math.min(width / across, height / down);
    const corner = place(followed).map((at, axis) =>
      clamp(at - [across, down][axis] / 2, 0, [film.columns - across, film.rows - down][axis]),
    );
    const origin = [(width - size * across) / 2 - corner[0] * size, (height - size * down) / 2 - corner[1] * size];
    Object.assign(this, { size: size / devicePixelRatio, origin: origin.map((it) => it / devicePixelRatio) });
    const pen = this.canvas.getContext("2d");
    pen.reset();
    pen.setTransform(size, 0, 0, size, ...origin);
    pen.beginPath();
    pen.roundRect(...corner, across, down, 0.2);
    pen.clip();
    const at = ([x, y], draw, scale = 1) => {
      pen.save();
      pen.transform(scale, 0, 0, scale, x, y);
      draw();
      pen.restore();
    };
    this.drawGround(pen, at);
    if (scene.showView) this.drawView(pen, place(followed));
    const large = Math.max(1, 20 / this.size); // on a big map the actors outgrow their cells
    for (const [id, [, , hp, full]] of film.all("monsters", frame))
      at(place(id), () => SPRITES.monster(pen, hp / full), Math.sqrt(large));
    const bodies = film.agents
      .map((agent) => [agent, film.get("agents", agent, frame)])
      .sort((a, b) => a[1].alive - b[1].alive);
    for (const [agent, body] of bodies) at(place(agent), () => this.drawAgent(pen, agent, body), large);
    for (const [agent, events] of Object.entries(film.events[frame - 1] ?? {})) {
      for (const [kind, other] of events) {
        const link = LINKS[LINK_OF[kind.replace("_refused", "")]];
        const ends = link && other && [place(agent), place(other)];
        if (ends?.[1]) drawLink(pen, link, ...(/mauled|unharmed/.test(kind) ? ends.reverse() : ends), theme.page);
      }
    }
    const taken = [];
    for (const [agent, reward] of scene.rewards.filter(([, it]) => Math.abs(it) >= 5e-4)) {
      const [x, y] = place(agent);
      const text = fixed(reward, Math.abs(reward) < 0.0095 ? 3 : 2);
      const lift = large * (0.78 + 0.22 * progress);
      const [wide, tall] = [40 / this.size, 14 / this.size];
      let top = y - lift < corner[1] + 0.3 ? y + lift : y - lift;
      while (taken.some(([left, row]) => Math.abs(left - x) < wide && Math.abs(row - top) < tall)) top -= tall / 2;
      taken.push([x, top]);
      write(pen, reward > 0 ? `+${text}` : text, x, top, tall, reward > 0 ? theme.good : theme.bad, theme.page);
    }
  }

  drawGround(pen, at) {
    const { film, frame, heat, theme } = this.scene;
    const marks = [];
    for (let row = 0; row < film.rows; row++) {
      for (let column = 0; column < film.columns; column++) {
        const [name, spent] = film.tile(row, column, frame);
        pen.fillStyle = terrainColor(name, theme.dark);
        pen.fillRect(column, row, 1.03, 1.03);
        const sprite = { food_cache: SPRITES.cache, shrine: SPRITES.shrine }[name];
        if (typeof sprite === "function") marks.push([[row, column], () => sprite(pen, spent)]);
      }
    }
    for (const [cell, value] of heat?.cells ?? []) {
      pen.fillStyle = heatColor(value / heat.largest);
      pen.fillRect(cell % film.columns, Math.floor(cell / film.columns), 1, 1);
    }
    const cellOf = (key) => key.split(",").map(Number);
    for (const [, cell] of film.all("things", frame)) marks.push([cell, () => SPRITES.thing(pen)]);
    for (const [key, opened] of film.all("chests", frame)) marks.push([cellOf(key), () => SPRITES.chest(pen, opened)]);
    for (const [key] of film.all("items", frame)) marks.push([cellOf(key), () => SPRITES.items(pen)]);
    for (const [[row, column], draw] of marks) at([column + 0.5, row + 0.5], draw);
  }

  /** The followed agent's trail and window, with what it has never seen faded out. */
  drawView(pen, here) {
    const { film, frame, followed, theme } = this.scene;
    pen.beginPath();
    film
      .firstSeen(followed)
      .forEach((seen, cell) => seen > frame && pen.rect(cell % film.columns, Math.floor(cell / film.columns), 1, 1));
    Object.assign(pen, { fillStyle: "#000", globalAlpha: theme.dark ? 0.55 : 0.3 }).fill();
    Object.assign(pen, { strokeStyle: theme.accent, lineCap: "round", lineWidth: 0.13 });
    let last = here;
    for (let back = 1; back <= Math.min(TRAIL_STEPS, frame); back++) {
      const [row, column] = film.where(followed, frame - back);
      pen.globalAlpha = 0.55 * (1 - back / (TRAIL_STEPS + 1));
      pen.stroke(new Path2D(`M${last}L${(last = [column + 0.5, row + 0.5])}`));
    }
    pen.globalAlpha = 1;
    if (!film.get("agents", followed, frame).alive) return;
    const [top, left, side] = film.window(followed, frame);
    pen.lineWidth = 1.5 / this.size;
    pen.setLineDash([5 / this.size, 4 / this.size]);
    pen.strokeRect(left, top, side, side);
    pen.setLineDash([]);
  }

  drawAgent(pen, agent, body) {
    const { film, frame, followed, theme } = this.scene;
    const color = bannerColor(film.banner(body.faction, frame));
    if (agent === followed) {
      pen.beginPath();
      pen.arc(0, -0.03, 0.58, 0, 7);
      Object.assign(pen, { fillStyle: theme.accent, globalAlpha: 0.3 }).fill();
      pen.globalAlpha = 1;
    }
    if (!body.alive) return SPRITES.dead(pen, color, String(film.agents.indexOf(agent)));
    SPRITES.agent(pen, { color, orc: film.profiles[agent] === "orc", text: String(film.agents.indexOf(agent)) });
    SPRITES.meters(pen, body);
    if (body.leader) SPRITES.crown(pen);
  }

  cellAt(event) {
    const box = this.canvas.getBoundingClientRect();
    return [event.clientY - box.top - this.origin[1], event.clientX - box.left - this.origin[0]].map((it) =>
      Math.floor(it / this.size),
    );
  }

  agentsAt([row, column]) {
    const { film, frame } = this.scene;
    return film.agents.filter((agent) => film.where(agent, frame).join() === `${row},${column}`);
  }

  hover(event, tooltip) {
    if (!this.origin) return;
    const { film, frame, heat, roles } = this.scene;
    const [row, column] = this.cellAt(event);
    if (!film.tiles[row]?.[column]) return tooltip.hide();
    const key = `${row},${column}`;
    const [tile, spent] = film.tile(row, column, frame);
    const here = (layer) =>
      film
        .all(layer, frame)
        .map(([, it]) => it)
        .filter((it) => `${it[0]},${it[1]}` === key);
    const agents = this.agentsAt([row, column]);
    const [chest, items] = ["chests", "items"].map((layer) => film.get(layer, key, frame));
    const rows = [
      ...agents.map((agent) => {
        const body = film.get("agents", agent, frame);
        return [
          `${words(agent)}: ${roles.get(agent)}`,
          body.alive ? `HP ${body.hp}/${body.maxHp}, fed ${body.hunger}/${body.maxHunger}` : "dead",
        ];
      }),
      ...here("monsters").map(([, , hp, full, kind]) => [words(kind), `HP ${hp}/${full}`]),
      ...here("things").map((thing) => [words(thing[2]), ""]),
      chest !== null && ["Chest", chest ? "opened" : "closed"],
      items && [plural(items.length, "item"), tally(items)],
      heat && [heat.label, signed(heat.cells.get(row * film.columns + column) ?? 0)],
    ];
    this.canvas.style.cursor = agents.length ? "pointer" : "";
    tooltip.show(
      event,
      `${words(tile)}${spent ? ", used up" : ""} (row ${row}, column ${column})`,
      rows.filter(Boolean),
      agents.length && "Click to follow",
    );
  }
}
