// A title or caption whose fields follow the sliders. Python fills them in, and says how to find each one again.
import { ceilingNow } from "./bounds/ceiling.js";
import { episodeName } from "./chart.js";
import { amount, exact, fixed, h, range, setText, whole } from "./dom.js";
import { groupsNow } from "./groups/summary.js";
import { TOLERANCE, alignment, bestFirst } from "./ranking.js";

/** The behaviours, or the episodes, each with its return under the sliders. */
export function contenders({ store, bulk, coefficients, returns }, grouped) {
  const [matrix, base, outcome] = ["matrix", "base", "outcome"].map((name) => bulk[grouped ? `${name}Means` : name]);
  const width = bulk.baseColors.length;
  return {
    matrix,
    outcome,
    totals: grouped ? store.totals(matrix, bulk.groups.length, coefficients) : returns,
    name: (at) => (grouped ? bulk.groups[at].label : episodeName(bulk.ids[at])),
    before: (at) => base.subarray(at * width, (at + 1) * width).reduce((sum, part) => sum + part, 0),
  };
}

function subjectOf(field, state) {
  if ("row" in field) return { matrix: state.subjects[field.matrix], at: field.row };
  const list = contenders(state, field.grouped);
  const values = list.totals.map((total) => field.sign * total);
  const top = values[bestFirst(values)[0]];
  const [at, tied] = range(values.length).filter((it) => values[it] >= top - TOLERANCE);
  const name = list.name(at) + (tied === undefined ? "" : " (tied)");
  return { matrix: list.matrix, at, name, outcome: list.outcome[at], baseline: list.before(at) };
}

function fieldText(field, state) {
  const { store, coefficients } = state;
  const { show } = field;
  if (show === "knob") return exact(store.value(field.name)).replace("-", "−");
  if (show === "ceiling") return amount(ceilingNow(store, state.data.ceiling).top);
  if (show === "flat groups") {
    const { flat, count, isSample } = groupsNow(store, state);
    return whole(flat) + (isSample ? ` in a sample of ${whole(count)}` : "");
  }
  if (show === "alignment") {
    const tau = alignment(state.returns, state.bulk.outcome);
    return tau === null ? "undefined" : fixed(tau, 2);
  }
  if (show === "paid less" || show === "paid more") {
    const { totals, before } = contenders(state, false);
    const sign = show === "paid more" ? 1 : -1;
    return whole(totals.filter((total, at) => sign * (total - before(at)) > TOLERANCE).length);
  }
  const subject = subjectOf(field, state);
  if (show === "name") return subject.name;
  if (show === "outcome" || show === "baseline") return amount(subject[show]);
  const { terms, buckets } = store.panel;
  const paid = store.byTerm(subject.matrix, subject.at, coefficients);
  if (show === "top gain" || show === "top cost") {
    const sizes = paid.map((value) => (show === "top gain" ? value : -value));
    const [top] = bestFirst(sizes);
    return sizes[top] > TOLERANCE ? terms[top].label : "none";
  }
  const counts = (term) => !field.name || field.name === (show === "term" ? term : buckets[term.bucket]).name;
  const total = paid.reduce((sum, value, at) => sum + (counts(terms[at]) ? value : 0), 0);
  if (show !== "rank") return amount(total);
  const { totals } = contenders(state, field.grouped);
  const tied = totals.filter((it) => Math.abs(it - total) <= TOLERANCE).length;
  const tie = tied > 1 ? ` (a tie of ${whole(tied)})` : "";
  return `${whole(1 + totals.filter((it) => it > total + TOLERANCE).length)} of ${whole(totals.length)}${tie}`;
}

export class Caption {
  constructor(tag, name) {
    this.element = h(tag, { class: name });
  }

  update(pieces) {
    this.pieces = pieces.map((piece) => ({ ...piece, element: h(piece.field ? "b" : "span", null, piece.text) }));
    this.element.replaceChildren(...this.pieces.map((piece) => piece.element));
  }

  draw(state) {
    const moved = state.store.moved.length > 0;
    for (const { text, live, element } of this.pieces) setText(element, live && moved ? fieldText(live, state) : text);
  }
}
