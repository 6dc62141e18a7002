// The twins of rewards/analysis/ranking.py, for use during a drag.

export const TOLERANCE = 1e-9;

const knownOrders = new WeakMap(); // several charts rank the same returns on each frame

/** The indices by falling value, equal ones in their own order. A native sort and a search beat a comparator. */
export function bestFirst(values) {
  if (knownOrders.has(values)) return knownOrders.get(values);
  const count = values.length;
  const sorted = Float64Array.from(values).sort();
  const [order, taken] = [new Uint32Array(count), new Uint32Array(count + 1)];
  for (let index = 0; index < count; index++) {
    let [low, high] = [0, count];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle] <= values[index]) low = middle + 1;
      else high = middle;
    }
    order[count - low + taken[low]++] = index;
  }
  knownOrders.set(values, order);
  return order;
}

/** 1 for the largest. Values within the tolerance of their neighbour share the better rank. */
export function ranksOf(values) {
  const order = bestFirst(values);
  const ranks = new Uint32Array(values.length);
  for (let place = 0; place < order.length; place++) {
    const tied = place > 0 && values[order[place - 1]] - values[order[place]] <= TOLERANCE;
    ranks[order[place]] = tied ? ranks[order[place - 1]] : place + 1;
  }
  return ranks;
}

function tiedPairs(keys) {
  const sorted = keys.slice().sort();
  let [pairs, run] = [0, 0];
  for (let at = 1; at < sorted.length; at++) pairs += run = sorted[at] === sorted[at - 1] ? run + 1 : 0;
  return pairs;
}

/** The ranks of the returns and of the outcomes, among the episodes that have an outcome. */
function rankings(returns, outcomes) {
  const known = (values) => values.filter((_, index) => Number.isFinite(outcomes[index]));
  return [returns, outcomes].map((values) => ranksOf(outcomes.every(Number.isFinite) ? values : known(values)));
}

/** The most that `alignment` can be with as many ties as each side has; null when one side is all ties. */
export function alignmentCeiling(returns, outcomes) {
  const untied = rankings(returns, outcomes).map((ranks) => ranks.reduce((pairs, rank) => pairs + rank - 1, 0));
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
  const [x, y] = rankings(returns, outcomes);
  const count = x.length;
  const keys = new Float64Array(count);
  for (let index = 0; index < count; index++) keys[index] = x[index] * (count + 1) + y[index];
  keys.sort();
  const tree = new Uint32Array(count + 1); // a Fenwick tree of the outcome ranks seen so far
  let discordant = 0;
  for (let seen = 0; seen < count; seen++) {
    const rank = (keys[seen] % (count + 1)) | 0;
    discordant += seen;
    for (let at = rank; at > 0; at -= at & -at) discordant -= tree[at];
    for (let at = rank; at <= count; at += at & -at) tree[at]++;
  }
  const [pairs, tiedX, tiedY] = [(count * (count - 1)) / 2, tiedPairs(x), tiedPairs(y)];
  if (pairs <= tiedX || pairs <= tiedY) return null;
  const untied = pairs - tiedX - tiedY + tiedPairs(keys);
  return (untied - 2 * discordant) / Math.sqrt((pairs - tiedX) * (pairs - tiedY));
}
