// The map's legend, drawn with the map's own sprites.
import { h } from "./dom.js";
import { BANNERS, LINKS, SOLO, SPRITES, drawLink, terrainColor } from "./sprites.js";

const KEY_PIXELS = 19;

function key(label, draw) {
  const pixels = Math.round(KEY_PIXELS * devicePixelRatio);
  const canvas = h("canvas", { width: pixels, height: pixels });
  const pen = canvas.getContext("2d");
  pen.setTransform(pixels, 0, 0, pixels, pixels / 2, pixels / 2);
  draw(pen);
  return h("span", null, canvas, label);
}

export function mapLegend(theme, films) {
  const terrain = (name) => (pen) => {
    Object.assign(pen, { fillStyle: terrainColor(name, theme.dark), strokeStyle: "#8888", lineWidth: 0.05 });
    pen.fillRect(-0.36, -0.36, 0.72, 0.72);
    pen.strokeRect(-0.36, -0.36, 0.72, 0.72);
  };
  const moved = (y, draw) => (pen) => draw(pen, pen.translate(0, y));
  const outline = (pen) => {
    Object.assign(pen, { strokeStyle: theme.accent, lineWidth: 0.08 }).setLineDash([0.16, 0.12]);
    pen.strokeRect(-0.36, -0.36, 0.72, 0.72);
  };
  return [
    key("Agent, alone", (pen) => SPRITES.agent(pen, { color: SOLO })),
    key("In a faction", (pen) => SPRITES.agent(pen, { color: BANNERS[0] })),
    key("Orc", (pen) => SPRITES.agent(pen, { color: SOLO, orc: true })),
    key("Leader", (pen) => SPRITES.crown(pen, pen.transform(1.6, 0, 0, 1.6, 0, 0.8))),
    key(
      "Health, food",
      moved(-0.43, (pen) => SPRITES.meters(pen, { hp: 1, maxHp: 1, hunger: 2, maxHunger: 3 })),
    ),
    key("Dead", (pen) => SPRITES.dead(pen, SOLO)),
    key("Monster", (pen) => SPRITES.monster(pen)),
    key("Chest", (pen) => SPRITES.chest(pen, false)),
    key("Items", SPRITES.items),
    key("Food", (pen) => SPRITES.cache(pen, false)),
    key("Shrine", (pen) => SPRITES.shrine(pen, false)),
    key("Used up", (pen) => SPRITES.cache(pen, true)),
    key("Wall", terrain("wall")),
    key("Water", terrain("water")),
    films.some((film) => film.layers.things?.size) && key("Other things", SPRITES.thing),
    key("In its view", outline),
    key("Never seen", (pen) => {
      terrain("floor")(pen);
      Object.assign(pen, { fillStyle: "#000", globalAlpha: theme.dark ? 0.55 : 0.3 }).fillRect(
        -0.36,
        -0.36,
        0.72,
        0.72,
      );
    }),
    ...Object.values(LINKS).map((link) =>
      key(link.label, (pen) => drawLink(pen, link, [-0.5, 0.4], [0.5, 0.4], "#0000")),
    ),
  ].filter(Boolean);
}
