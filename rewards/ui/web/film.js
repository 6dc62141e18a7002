// A grid episode's frames, unpacked so that any of them can be shown at once. The format is in film.py.

const BODY = ["row", "column", "hp", "maxHp", "hunger", "maxHunger", "faction", "leader", "alive", "view", "treasure"];

export class Film {
  constructor({ tiles, profiles, tracks, events }) {
    Object.assign(this, { tiles, profiles, events, rows: tiles.length, columns: tiles[0].length });
    this.agents = Object.keys(profiles);
    this.last = events.length;
    this.layers = {};
    for (const [layer, entries] of Object.entries(tracks)) {
      const read = layer === "agents" ? (it) => Object.fromEntries(BODY.map((key, at) => [key, it[at]])) : (it) => it;
      this.layers[layer] = new Map();
      for (const [key, changes] of Object.entries(entries)) {
        const values = new Array(this.last + 1).fill(null);
        changes.forEach(([frame, value], at) =>
          values.fill(value === null ? null : read(value), frame, changes[at + 1]?.[0]),
        );
        this.layers[layer].set(key, values);
      }
    }
    this.sightings = new Map();
  }

  get(layer, key, frame) {
    return this.layers[layer]?.get(key)?.[Math.min(frame, this.last)] ?? null;
  }

  /** Everything in a layer on a frame, as [key, value]. */
  all(layer, frame) {
    const keys = [...(this.layers[layer]?.keys() ?? [])];
    return keys.map((key) => [key, this.get(layer, key, frame)]).filter(([, value]) => value !== null);
  }

  /** Where an agent or monster is on a frame, or was last. */
  where(id, frame) {
    const body = this.get("agents", id, frame);
    if (body) return [body.row, body.column];
    return (this.get("monsters", id, frame) ?? this.get("monsters", id, frame - 1))?.slice(0, 2) ?? null;
  }

  /** [tile name, whether it is used up]. */
  tile(row, column, frame) {
    return this.get("tiles", `${row},${column}`, frame) ?? [this.tiles[row][column] ?? "wall", false];
  }

  /** An agent's view as [top, left, side]. */
  window(agent, frame) {
    const { row, column, view } = this.get("agents", agent, frame);
    return [row - (view >> 1), column - (view >> 1), view];
  }

  /** For each cell, the frame on which an agent first had it in view. */
  firstSeen(agent) {
    if (!this.sightings.has(agent)) {
      const first = new Float64Array(this.rows * this.columns).fill(Infinity);
      for (let frame = this.last; frame >= 0; frame--) {
        const [top, left, side] = this.window(agent, frame);
        const [from, to] = [Math.max(0, left), Math.min(this.columns, left + side)];
        for (let row = Math.max(0, top); row < Math.min(this.rows, top + side); row++) {
          first.fill(frame, row * this.columns + from, row * this.columns + to);
        }
      }
      this.sightings.set(agent, first);
    }
    return this.sightings.get(agent);
  }

  /** The number of the agent that leads a faction, which gives the faction its colour; -1 for none. */
  banner(faction, frame) {
    const bodies = this.agents.map((agent) => this.get("agents", agent, frame));
    const leader = bodies.findIndex((it) => it.faction === faction && it.leader);
    return faction < 0 ? -1 : leader >= 0 ? leader : bodies.findIndex((it) => it.faction === faction);
  }
}
