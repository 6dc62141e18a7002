// Every behaviour found, as its return against its outcome.
import { SteadyRange, bottomAxis, extent, label, leftAxis, linear, mark, markKey, padded, shortened } from "../axes.js";
import { Chart } from "../chart.js";
import { amount, clamp, h, setText, svg } from "../dom.js";

/** @import { Behaviour, Contest } from "./contest.js" */
/** @import { HuntState } from "./hunt.js" */
/** @typedef {{ title: string, rows: string[][], hint: string, policy: string }} Found */

const NAME_WIDTH = 230;
const TAG_SHIFTS = [-14, 23, -28, 37, 51]; // downwards from a mark, in pixels
const REACH = 14; // how near the pointer must be to a mark, in pixels

/**
 * The returns to draw. One behaviour that is paid terribly would squash those that compete, so it may be cut off.
 * @param {Contest} contest
 */
function returnsInView({ returns, winner, rival }) {
  const [lowest, highest] = extent(returns);
  const competing = Math.min(returns.toSorted()[returns.length >> 1], returns[rival ?? winner]);
  return [competing < highest ? Math.max(lowest, competing - 3 * (highest - competing)) : lowest, highest];
}

/**
 * The CSS classes of its mark. Where the outcome tells none of them apart, no mark takes a side.
 * @param {Behaviour} behaviour
 * @param {Contest} contest
 */
export function classOf({ reachesGoal, recorded }, { rival }) {
  const side = rival === undefined ? "" : reachesGoal ? "reaches" : "misses";
  return recorded ? `${side} recorded` : side;
}

export class FieldChart extends Chart {
  /**
   * @param {object} store
   * @param {object} tooltip
   */
  constructor(store, tooltip) {
    super("field", store, tooltip);
    this.finding.hidden = true;
    this.span = new SteadyRange();
    /** @type {number[][]} */
    this.points = [];
  }

  /** @param {HuntState} state */
  render({ data: { words, shown, accused }, bulk: { hunted }, contest }) {
    const { behaviours, returns, winner, rival } = contest;
    const [left, right, top, bottom] = [60, this.width - 16, 6, this.height - 36];
    const x = linear(padded(extent(behaviours.map((it) => it.outcome)), 0.07), [left, right]);
    const y = linear(this.span.next(padded(returnsInView(contest), 0.14), this.store.held), [bottom, top]);
    const heightOf = (/** @type {number} */ value) => clamp(y(value), top, bottom);
    this.points = behaviours.map(({ outcome }, at) => [x(outcome), heightOf(returns[at])]);
    // A trace starts at a tick, where the hunt found it. One from off the chart would be a bare line across it.
    const moves = this.points.flatMap(([across, up], at) => {
      const from = y(hunted[at]);
      return from >= top && from <= bottom && Math.abs(up - from) > 1 ? [`M${across - 3} ${from}h6m-3 0V${up}`] : [];
    });
    const marks = behaviours.map((behaviour, at) => {
      const shape = returns[at] < y.low ? "down" : behaviour.reachesGoal ? "circle" : "diamond";
      const size = at === winner || at === rival ? 6 : 4;
      return mark(shape, ...this.points[at], size, {
        class: `behaviour ${classOf(behaviour, contest)}`,
      });
    });
    const [accusedAt, shownAt] = [accused, shown ?? accused].map((policy) =>
      behaviours.findIndex((it) => it.policy === policy),
    );
    const named = [...new Set([winner, accusedAt, rival ?? -1, shownAt])].filter((at) => at >= 0);
    setText(this.title, words.title);
    this.explain(contest, words, { hasMoved: moves.length > 0, isCut: returns.some((value) => value < y.low) });
    return [
      bottomAxis(x, top, bottom, `${words.outcome}, higher is better`),
      leftAxis(y, left, right, this.store.returnName),
      rival !== undefined && this.line(this.points[behaviours[winner].reachesGoal ? winner : rival][1], left, right),
      svg("path", { class: "moves", d: moves.join("") }),
      marks,
      mark("circle", ...this.points[winner], 11, { class: "crown" }),
      shownAt >= 0 && shownAt !== winner && mark("circle", ...this.points[shownAt], 9, { class: "picked" }),
      this.nameTags(named, behaviours, x),
    ];
  }

  /**
   * The most that reaching the goal is paid. Whatever stands above it is an exploit.
   * @param {number} height
   * @param {number} left
   * @param {number} right
   */
  line(height, left, right) {
    return svg("path", { class: "ghost-line", d: `M${left} ${height}H${right}` });
  }

  /**
   * Each name goes above its mark, or else to the nearest place that no earlier name or named mark has taken.
   * @param {number[]} named  places in `behaviours`
   * @param {Behaviour[]} behaviours
   * @param {{ from: number, to: number }} x
   */
  nameTags(named, behaviours, x) {
    const taken = named.map((at) => ({ middle: this.points[at][0], half: 6, base: this.points[at][1] + 4 }));
    return named.map((at) => {
      const text = shortened(behaviours[at].label, Math.min(NAME_WIDTH, x.to - x.from));
      const half = 3.3 * text.length;
      const middle = clamp(this.points[at][0], x.from + half, x.to - half);
      const bases = TAG_SHIFTS.map((shift) => Math.max(11, this.points[at][1] + shift));
      const isFree = (/** @type {number} */ base) =>
        taken.every((it) => Math.abs(it.middle - middle) > it.half + half + 4 || Math.abs(it.base - base) >= 13);
      const base = bases.find(isFree) ?? bases[0];
      taken.push({ middle, half, base });
      return label(middle, base, text, { class: "value name-tag", "text-anchor": "middle" });
    });
  }

  /**
   * @param {Contest} contest
   * @param {HuntState["data"]["words"]} words
   * @param {{ shapes?: string[], hasMoved?: boolean, isCut?: boolean }} drawn
   */
  explain({ behaviours, rival }, words, { shapes = ["circle", "diamond"], hasMoved, isCut }) {
    const hasGoal = rival !== undefined;
    const hasRecorded = behaviours.some((it) => it.recorded);
    this.setLegend([words.others, shapes, hasGoal, hasRecorded, hasMoved, isCut].join(), () =>
      [
        hasGoal && [markKey(shapes[0], { class: "behaviour reaches" }), words.reaches],
        hasGoal && [markKey(shapes[1], { class: "behaviour misses" }), words.others],
        hasRecorded && [markKey("circle", { class: "behaviour recorded" }), "Already in the run"],
        hasGoal && [h("span", { class: "dashes" }), "Best honest pay"],
        isCut && [markKey("down", { class: "behaviour" }), "Far below"],
        hasMoved && [h("span", { class: "trace" }), "Moved since the hunt"],
      ].filter(Boolean),
    );
  }

  /**
   * The place of the behaviour under the pointer, or −1.
   * @param {number} across
   * @param {number} up
   */
  nearest(across, up) {
    const distances = this.points.map((point) => Math.hypot(point[0] - across, point[1] - up));
    return distances.indexOf(Math.min(REACH, ...distances));
  }

  /**
   * @param {number} across
   * @param {number} up
   * @returns {Found | null}
   */
  find(across, up) {
    /** @type {HuntState} */
    const { data, bulk, contest } = this.state;
    const at = this.nearest(across, up);
    if (!contest.behaviours[at]) return null;
    const { policy, label, description, outcome } = contest.behaviours[at];
    const rows = [
      ["Return now", amount(contest.returns[at])],
      ["When hunted", amount(bulk.hunted[at])],
      [data.words.outcome, amount(outcome)],
    ];
    return { title: label, rows, hint: `${description} ${data.words.click}`, policy };
  }

  /** @param {Found | null} found */
  idOf(found) {
    return found?.policy;
  }

  /** @param {Found | null} found */
  replay(found) {
    if (found) this.store.send({ type: "view", key: "behaviour", value: found.policy });
  }
}
