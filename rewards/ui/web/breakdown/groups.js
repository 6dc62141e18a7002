// What a trainer learns from a run's groups. The figures are Python's until a knob moves, and then the cohort's.
import { plural, setText, whole } from "../dom.js";
import { proviso } from "../groups/standing.js";
import { RowChart, largest } from "./row_chart.js";
import { Table, textColumn } from "./tables.js";

/** @import { Cohort, Standing } from "../groups/standing.js" */
/** @import { NamedCohort } from "../groups/summary.js" */
/** @import { State } from "./breakdown.js" */
/** @import { Rows } from "./row_chart.js" */
/** @import { Column } from "./tables.js" */

/**
 * The twin of `influence` in rewards/analysis/group_health.py: each term's share of the variance in advantages.
 * It holds for every rule but GDPO, since those only scale an episode's lead over its group's mean.
 * @param {any} store
 * @param {Cohort} cohort
 * @param {Standing} standing
 * @param {Float64Array} coefficients
 * @returns {number[]} All NaN if there is no variance.
 */
export function influence(store, { matrix, picked }, { advantages, groups, returns }, coefficients) {
  const leads = groups.centred(returns);
  const squares = advantages.map((/** @type {number} */ value, /** @type {number} */ row) =>
    picked[row] && value ? value * value : 0,
  );
  // The scales have mean 0 in each group, so the features need no centring.
  const scales = groups.centred(
    squares.map((/** @type {number} */ square, /** @type {number} */ row) => square && square / leads[row]),
  );
  const features = store.current(matrix);
  const width = coefficients.length;
  const sums = new Float64Array(width);
  for (let row = 0; row < scales.length; row++) {
    if (!scales[row]) continue;
    for (let column = 0; column < width; column++) sums[column] += scales[row] * features[row * width + column];
  }
  const total = squares.reduce((/** @type {number} */ sum, /** @type {number} */ square) => sum + square, 0);
  return [...store.byTerm(sums, 0, coefficients)].map((part) => part / total);
}

export class InfluenceChart extends RowChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   */
  constructor(store, tooltip, reveal) {
    super("influence", store, tooltip, reveal);
    setText(this.title, "Which terms decide within a group?");
  }

  /** @param {State} state */
  isStale({ data, standing }) {
    return this.store.behind || Boolean(standing && data.groups.rule === "gdpo");
  }

  /**
   * @param {State} state
   * @returns {Rows}
   */
  table({ data: { groups }, bulk: { cohort }, coefficients, standing }) {
    const follows = standing && groups.rule !== "gdpo";
    /** @type {number[]} */
    const shares = follows ? influence(this.store, cohort, standing, coefficients) : groups.influence;
    setText(this.finding, (follows && proviso(this.store, cohort, standing)) || groups.about);
    const { terms } = this.store.panel;
    /** @type {number[]} */
    const order = this.steady.get("terms", () =>
      largest(Array.from(terms, (_, term) => shares[term] || 0)).sort((a, b) => shares[b] - shares[a] || 0),
    );
    return {
      rows: shares.every(Number.isFinite) ? order.map((term) => this.termRow(term, [{ value: shares[term] }])) : [],
      scales: [{ title: "Share of variance in advantages", isShare: true }],
      instead: "None does: every group is flat.",
    };
  }
}

export class GroupTable extends Table {
  /** @param {any} store */
  constructor(store) {
    super("groups", store);
    setText(this.title, "Which groups teach little?");
  }

  /**
   * Whether the cohort has every group. If it has only some, the table waits for Python.
   * @param {State} state
   */
  follows({ standing }) {
    return Boolean(standing && !standing.isSample);
  }

  /** @param {State} state */
  isStale(state) {
    return this.store.behind || Boolean(state.standing && !this.follows(state));
  }

  /**
   * Python's figures, as they are under the knobs now.
   * @param {State} state
   */
  figures(state) {
    const { data, bulk, standing } = state;
    if (!standing || !this.follows(state)) return data.groups;
    /** @type {NamedCohort} */
    const cohort = bulk.cohort;
    const numbers = new Map(cohort.groups.map(([number, name]) => [name, number]));
    /** @type {number[]} */
    const groups = data.groups.names.map((/** @type {string} */ name) => numbers.get(name));
    const [low, high] = [standing.spreads.low, standing.spreads.high].map((ends) => groups.map((group) => ends[group]));
    const states = groups.map((group) => standing.state(group));
    const [flat, nearlyFlat] = ["flat", "nearly flat"].map((kind) => states.filter((state) => state === kind).length);
    return { ...data.groups, low, high, states, flat, nearlyFlat };
  }

  /** @param {State} state */
  listing(state) {
    const { count, flat, nearlyFlat, names, ids, states, size, low, high } = this.figures(state);
    const listed = names.length < count ? `The narrowest ${whole(names.length)}.` : "Narrowest first.";
    const found = `${whole(flat)} flat and ${whole(nearlyFlat)} nearly flat`;
    setText(this.finding, `Of ${plural(count, "group")}, ${found}. ${listed} Click one to read it.`);
    /** @type {Column[]} */
    const columns = [
      textColumn("Group", names),
      { title: "Episodes", isNumber: true, value: (row) => size[row] },
      { title: "Lowest", isNumber: true, value: (row) => low[row] },
      { title: "Highest", isNumber: true, value: (row) => high[row] },
      { title: "Spread", isNumber: true, value: (row) => (size[row] ? high[row] - low[row] : NaN) },
      { title: "State", width: 90, value: (row) => states[row].charAt(0).toUpperCase() + states[row].slice(1) },
    ];
    return { columns, ids };
  }
}
