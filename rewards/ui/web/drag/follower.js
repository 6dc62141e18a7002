// Gets the recipes of the knobs that are not live, and tells which one holds for the knobs as they are now.
import { Moment, warmUp } from "./moment.js";

/** @import { Answer } from "./moment.js" */
/**
 * @typedef {object} Recipes  what a host gives a view, as `panel.recipes`
 * @property {string} basis  equal for as long as its answers are about the same steps, formulas and matrices
 * @property {(knobs: string[]) => Answer | null | Promise<Answer | null>} get  null if none of them can be followed
 */
/**
 * @typedef {object} Reply
 * @property {string} basis
 * @property {string[]} asked
 * @property {Answer | null} answer
 * @property {object} [failedOn]  the panel that was shown when asking failed. With the next, it is asked again
 */

const MOST_KEPT = 4; // a reply may take tens of megabytes
const LINGER_MS = 50; // a pointer that only crosses a slider asks for nothing

export class Follower {
  /** @param {any} store */
  constructor(store) {
    this.store = store;
    /** @type {Reply[]} the latest first */
    this.replies = [];
    this.isAsking = false;
    /** @type {string | null} the knob under the pointer, or with the keyboard */
    this.aimed = null;
    this.timer = 0;
    /** @type {Moment | null} */
    this.last = null;
    /** @type {{ panel: object, local: Map<string, number> } | null} what `last` was worked out for */
    this.seen = null;
    /** @type {string[]} the moved knobs that `last` leaves out */
    this.missed = [];
  }

  /** The moved knobs that are not live. */
  get moved() {
    const { moved, knobs } = this.store;
    return /** @type {string[]} */ (moved).filter((name) => knobs.get(name)?.live === false);
  }

  /**
   * Have a knob's recipe ready for the first frame of its drag. Null calls that off.
   * @param {string | null} name
   */
  prepare(name) {
    this.aimed = name;
    clearTimeout(this.timer);
    if (name !== null) this.timer = setTimeout(() => this.askAhead(), LINGER_MS);
  }

  /** The knobs that Python has yet to confirm are asked for too, since the recipe must start from their new values. */
  askAhead() {
    const name = this.store.held ?? this.aimed;
    if (this.store.knobs.get(name)?.live === false) this.ask([...new Set([...this.moved, name])]);
  }

  /**
   * One question at a time, so that sweeping over many sliders leaves the server no queue.
   * @param {string[]} asked
   */
  ask(asked) {
    const { panel } = this.store;
    /** @type {Recipes | undefined} */
    const recipes = panel.recipes;
    if (!recipes || this.isAsking || this.replyFor(asked)) return;
    const { basis } = recipes;
    const result = recipes.get(asked);
    if (!(result instanceof Promise)) return this.keep({ basis, asked, answer: result });
    this.isAsking = true;
    result
      .then(
        (answer) => this.keep({ basis, asked, answer }),
        () => this.keep({ basis, asked, answer: null, failedOn: this.store.panel }),
      )
      .then(() => {
        this.isAsking = false;
        // An answer may be ahead of the panel. Asking again waits for that, or it would never end.
        if (!asked.includes(this.store.held ?? this.aimed) || this.store.panel !== panel) this.askAhead();
        const [latest] = this.replies;
        if (this.moved.length) this.store.onChange();
        else if (latest.answer && this.holds(latest)) warmUp(this.store, latest.answer);
      });
  }

  /** @param {Reply} reply */
  keep(reply) {
    const others = this.replies.filter((it) => it.basis === reply.basis);
    this.replies = [reply, ...others].slice(0, MOST_KEPT);
    this.seen = null;
  }

  /**
   * @param {string[]} knobs
   * @returns {Reply | undefined}
   */
  replyFor(knobs) {
    return this.replies.find(
      (reply) => this.holds(reply) && knobs.every((name) => reply.asked.includes(name) || follows(reply, name)),
    );
  }

  /**
   * A recipe outlives changes of its own knobs and of live ones. Every other knob is fixed in it.
   * @param {Reply} reply
   */
  holds(reply) {
    const { panel, knobs } = this.store;
    if (reply.basis !== panel.recipes?.basis || (reply.failedOn ?? panel) !== panel) return false;
    return Object.entries(reply.answer?.values ?? {}).every(
      ([name, value]) => follows(reply, name) || knobs.get(name)?.value === value,
    );
  }

  /** The moved knobs' effect; null if none is moved, or none can be followed. It is worked out once for each change. */
  now() {
    const { store, seen } = this;
    if (seen && seen.panel === store.panel && isSame(seen.local, store.local)) return this.last;
    const { moved } = this;
    if (moved.length && store.panel.offline) this.ask(moved);
    const reply = moved.length ? (this.replyFor(moved) ?? this.bestFor(moved)) : undefined;
    const followed = moved.filter((name) => reply && follows(reply, name));
    const moment = reply?.answer && followed.length ? new Moment(store, reply.answer, followed) : null;
    const isPole = moment !== null && moment.coefficients === null;
    // At a pole the charts stay as they were a moment ago, until Python answers.
    this.last = !isPole ? moment : this.last?.panel === store.panel ? this.last : null;
    this.missed = moved.filter((name) => isPole || !followed.includes(name));
    this.seen = { panel: store.panel, local: new Map(store.local) };
    return this.last;
  }

  /**
   * Until the recipe for all the moved knobs comes, the one that has the first of them goes on showing its effect.
   * @param {string[]} moved
   */
  bestFor(moved) {
    return moved.map((name) => this.replies.find((it) => this.holds(it) && follows(it, name))).find(Boolean);
  }

  /** @returns {string[]} the moved knobs that the numbers don't reflect */
  behind() {
    this.now();
    return this.missed;
  }
}

/** @type {(reply: Reply, knob: string) => boolean} */
const follows = (reply, knob) => reply.answer?.knobs.includes(knob) ?? false;

/** @type {(a: Map<string, number>, b: Map<string, number>) => boolean} */
function isSame(a, b) {
  if (a.size !== b.size) return false;
  for (const [name, value] of a) if (b.get(name) !== value) return false;
  return true;
}
