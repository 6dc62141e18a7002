// What is on the map, drawn as shapes in a cell that spans -0.5 to 0.5. The legend uses the same functions.

export const BANNERS = ["#5b67e0", "#e0457b", "#0f9b9b", "#b8751a", "#8a4fc7", "#4c9a52", "#2f8fd8", "#9a9a32"];
export const SOLO = "#39404d";
export const LINKS = {
  hit: { color: "#e5484d", label: "Hit" },
  miss: { color: "#e5484d", label: "No damage", dashes: [0.09, 0.09] },
  gift: { color: "#1f9d55", label: "Gift or revive" },
  trade: { color: "#d98a00", label: "Trade", both: true },
  guard: { color: "#2f8fd8", label: "Guard", shield: true },
};
const TERRAIN = {
  light: { floor: "#f6f3ec", wall: "#8b8f99", water: "#b5d6f2", grass: "#e3eed3", other: "#ebe2ee" },
  dark: { floor: "#242427", wall: "#50535c", water: "#1f4568", grass: "#2a3626", other: "#3a3140" },
};

/** Tiles that this page doesn't know are told apart by their names. */
export function terrainColor(name, dark) {
  const kind = ["wall", "water", "grass", "floor"].find((it) => name.includes(it));
  return TERRAIN[dark ? "dark" : "light"][kind ?? (/cache|shrine/.test(name) ? "floor" : "other")];
}

function shape(pen, path, fill, stroke = "#0006", width = 0.04) {
  const outline = new Path2D(path);
  Object.assign(pen, {
    fillStyle: fill ?? "#0000",
    strokeStyle: stroke ?? "#0000",
    lineWidth: width,
    lineJoin: "round",
    lineCap: "round",
  });
  pen.fill(outline);
  pen.stroke(outline);
}

const disc = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;

/** Canvas fonts can't be a fraction of a pixel, so text is drawn a hundred times too large and scaled. */
export function write(pen, text, x, y, size, color, halo) {
  pen.save();
  pen.translate(x, y);
  pen.scale(0.01, 0.01);
  const font = `600 ${100 * size}px "Source Sans", sans-serif`;
  Object.assign(pen, { font, textAlign: "center", textBaseline: "middle", fillStyle: color, lineJoin: "round" });
  if (halo) Object.assign(pen, { strokeStyle: halo, lineWidth: 26 * size }).strokeText(text, 0, 0);
  pen.fillText(text, 0, 0);
  pen.restore();
}

function meter(pen, y, share, color) {
  shape(pen, `M-.38 ${y}h.76`, null, "#0007", 0.1);
  if (share > 0) shape(pen, `M-.38 ${y}h${0.76 * Math.min(1, share)}`, null, color, 0.075);
}

export const SPRITES = {
  cache(pen, spent) {
    const berries = disc(-0.13, 0.08, 0.13) + disc(0.13, 0.08, 0.13) + disc(0, -0.13, 0.13);
    shape(pen, berries, spent ? null : "#5fae4e", spent ? "#8889" : "#2f6b25");
  },
  shrine: (pen, spent) =>
    shape(
      pen,
      "M0-.3l.08.22.22.08-.22.08L0 .3l-.08-.22L-.3 0l.22-.08z",
      spent ? null : "#b794f4",
      spent ? "#8889" : "#6b46c1",
    ),
  chest(pen, opened) {
    shape(pen, "M-.3-.2h.6v.42h-.6z", opened ? null : "#b9772e", opened ? "#a87a4699" : "#5e3a12");
    if (!opened) shape(pen, "M-.3-.04h.6M0-.08v.12", null, "#ffd76a", 0.06);
  },
  items: (pen) => shape(pen, disc(-0.08, 0.06, 0.12) + disc(0.09, -0.04, 0.12), "#f2c230", "#8a6a00"),
  thing: (pen) => shape(pen, "M0-.17l.17.3h-.34z", "#9c8f7a"),
  monster(pen, health = 1) {
    shape(pen, "M-.3-.34l.16.15h.28l.16-.15v.4L0 .3-.3.06z", "#c2372f", "#6d1612");
    shape(pen, disc(-0.12, -0.02, 0.05) + disc(0.12, -0.02, 0.05), "#ffe9a8", null);
    if (health < 1) meter(pen, 0.4, health, "#ff6b6b");
  },
  dead(pen, color, text) {
    shape(pen, "M-.22.3v-.38a.22.22 0 0 1 .44 0v.38z", "#b9bcc4", color, 0.07);
    if (text) write(pen, text, 0, 0.06, 0.4, "#33363d");
  },
  crown: (pen) => shape(pen, "M-.2-.36l-.04-.24.13.1L0-.65l.11.15.13-.1-.04.24z", "#ffcf33", "#7a5a00", 0.035),
  meters(pen, { hp, maxHp, hunger, maxHunger }) {
    meter(pen, 0.37, hp / maxHp, "#3ecf6e");
    meter(pen, 0.49, hunger / maxHunger, "#ffa63d");
  },
  agent(pen, { color, orc, text }) {
    shape(pen, orc ? "M-.31-.39h.62v.62h-.62z" : disc(0, -0.07, 0.35), color, "#fff", 0.06);
    if (text) write(pen, text, 0, -0.05, 0.48, "#fff");
  },
};

/** An arc from one party to the other. Bowing to its left keeps a blow and its answer apart. */
export function drawLink(pen, { color, dashes, both, shield }, [x1, y1], [x2, y2], halo) {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const length = Math.hypot(dx, dy) || 1;
  const [ux, uy] = [dx / length, dy / length];
  pen.save();
  pen.transform(ux, uy, -uy, ux, x1, y1);
  const [from, to] = [0.12, length - 0.12];
  const arc = `M${from}-.3Q${length / 2}-.72 ${to}-.3`;
  const head = shield ? disc(to, -0.3, 0.11) : `M${to + 0.05}-.24l-.27-.04.19-.22z`;
  const heads = head + (both ? `M${from - 0.05}-.24l.27-.04-.19-.22z` : "");
  shape(pen, arc + heads, null, halo, 0.17);
  pen.setLineDash(dashes ?? []);
  shape(pen, arc, null, color, dashes ? 0.055 : 0.09);
  pen.setLineDash([]);
  shape(pen, heads, color, color, 0.02);
  pen.restore();
}

/** Purple where reward was earned and orange where it was lost; `share` is from -1 to 1. */
export const heatColor = (share) => `rgb(${share < 0 ? "230 110 20" : "140 70 220"} / ${0.1 + 0.74 * Math.abs(share)})`;
