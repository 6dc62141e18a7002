// The twins of rewards/analysis/ranking.py, for use during a drag.

export const TOLERANCE = 1e-9;

const knownOrders = new WeakMap(); // several charts rank the same returns on each frame
const knownRanks = new WeakMap();

/** The indices by falling value, equal ones in their own order. A native sort and a search beat a comparator. */
export function bestFirst(values) {
  if (knownOrders.has(values)) return knownOrders.get(values);
  const count = values.length;
  const sorted = Float64Array.from(values).sort();
  const [order, taken] = [new Uint32Array(count), new Uint32Array(count + 1)];
  for (let index = 0; index < count; index++) {
    // How many are no larger. The search has no branch that a processor would have to guess.
    const value = values[index];
    let low = 0;
    for (let size = count; size > 1; size -= size >> 1) low += (size >> 1) & -(sorted[low + (size >> 1) - 1] <= value);
    low += sorted[low] <= value;
    order[count - low + taken[low]++] = index;
  }
  knownOrders.set(values, order);
  return order;
}

/** The first `most` of `bestFirst`, without sorting the rest. */
export function bestFew(values, most) {
  const best = [];
  for (let index = 0; index < values.length; index++) {
    let place = best.length;
    while (place && values[best[place - 1]] < values[index]) place--;
    if (place < most) best.splice(place, 0, index);
    if (best.length > most) best.pop();
  }
  return best;
}

/** 1 for the largest. Values within the tolerance of their neighbour share the better rank. */
export function ranksOf(values) {
  if (knownRanks.has(values)) return knownRanks.get(values);
  const order = bestFirst(values);
  const ranks = new Uint32Array(values.length);
  for (let place = 0; place < order.length; place++) {
    const tied = place > 0 && values[order[place - 1]] - values[order[place]] <= TOLERANCE;
    ranks[order[place]] = tied ? ranks[order[place - 1]] : place + 1;
  }
  knownRanks.set(values, ranks);
  return ranks;
}

/** How many pairs differ in rank. */
function untiedPairs(ranks) {
  let pairs = 0;
  for (let index = 0; index < ranks.length; index++) pairs += ranks[index] - 1;
  return pairs;
}

/** The returns and the outcomes of the episodes that have an outcome. */
function comparable(returns, outcomes) {
  if (!outcomes.some((value) => !Number.isFinite(value))) return [returns, outcomes];
  return [returns, outcomes].map((values) => values.filter((_, index) => Number.isFinite(outcomes[index])));
}

/** The most that `alignment` can be with as many ties as each side has; null when one side is all ties. */
export function alignmentCeiling(returns, outcomes) {
  const untied = comparable(returns, outcomes).map((values) => untiedPairs(ranksOf(values)));
  return Math.min(...untied) ? Math.sqrt(Math.min(...untied) / Math.max(...untied)) : null;
}

/** Half the width of the 95% interval of each group's mean return. The spread is that of the charted episodes. */
export function margins({ groups, group, student }, returns) {
  const [counts, sums, squares] = [0, 0, 0].map(() => new Float64Array(groups.length));
  returns.forEach((value, index) => {
    counts[group[index]] += 1;
    sums[group[index]] += value;
  });
  returns.forEach(
    (value, index) => (squares[group[index]] += (value - sums[group[index]] / counts[group[index]]) ** 2),
  );
  return squares.map((sum, at) =>
    counts[at] ? student[at] * Math.sqrt(sum / (counts[at] - 1) / groups[at].count) : NaN,
  );
}

/** Kendall's tau-b over the episodes that have an outcome, in n log n; null when one side is all ties. */
export function alignment(returns, outcomes) {
  const [paid, reached] = comparable(returns, outcomes);
  const [order, x, y] = [bestFirst(paid), ranksOf(paid), ranksOf(reached)];
  const tree = new Uint32Array(order.length + 1); // a Fenwick tree of the outcome ranks of the better paid
  const upTo = (rank) => {
    let count = 0;
    for (let at = rank; at > 0; at -= at & -at) count += tree[at];
    return count;
  };
  let [balance, entered] = [0, 0];
  for (const index of order) {
    for (; entered < x[index] - 1; entered++) {
      for (let at = y[order[entered]]; at < tree.length; at += at & -at) tree[at]++;
    }
    balance += upTo(y[index] - 1) - (entered - upTo(y[index]));
  }
  const untied = untiedPairs(x) * untiedPairs(y);
  return untied ? balance / Math.sqrt(untied) : null;
}

/** The behaviours whose distance from the best may be chance, nearest first. `margin` is what `margins` gives. */
export function closeRivals(totals, margin) {
  const [first, ...others] = bestFirst(totals);
  const isBehind = (it) => totals[first] - totals[it] > Math.hypot(margin[first], margin[it]);
  // One episode has no interval, so it casts doubt only from second place.
  return others.filter((it, place) => !isBehind(it) && !(place && Number.isNaN(margin[it])));
}
