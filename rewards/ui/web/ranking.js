// The twins of rewards/analysis/ranking.py, for use during a drag.

export const TOLERANCE = 1e-9;

export const bestFirst = (values) => Uint32Array.from(values.keys()).sort((a, b) => values[b] - values[a] || a - b);

/** 1 for the largest. Values within the tolerance of their neighbour share the better rank. */
export function ranksOf(values) {
  const order = bestFirst(values);
  const ranks = new Uint32Array(values.length);
  order.forEach((index, place) => {
    const tied = place > 0 && values[order[place - 1]] - values[index] <= TOLERANCE;
    ranks[index] = tied ? ranks[order[place - 1]] : place + 1;
  });
  return ranks;
}

function tiedPairs(keys) {
  const seen = new Map();
  let pairs = 0;
  for (const key of keys) {
    pairs += seen.get(key) ?? 0;
    seen.set(key, (seen.get(key) ?? 0) + 1);
  }
  return pairs;
}

/** Kendall's tau-b over the episodes that have an outcome, in n log n; null when one side is all ties. */
export function alignment(returns, outcomes) {
  const known = [...outcomes.keys()].filter((index) => Number.isFinite(outcomes[index]));
  const count = known.length;
  const [x, y] = [returns, outcomes].map((values) => ranksOf(known.map((index) => values[index])));
  const keys = Float64Array.from(x, (rank, index) => rank * (count + 1) + y[index]).sort();
  const tree = new Uint32Array(count + 1); // a Fenwick tree of the outcome ranks seen so far
  let discordant = 0;
  keys.forEach((key, seen) => {
    const rank = key % (count + 1);
    discordant += seen;
    for (let at = rank; at > 0; at -= at & -at) discordant -= tree[at];
    for (let at = rank; at <= count; at += at & -at) tree[at]++;
  });
  const [pairs, tiedX, tiedY] = [(count * (count - 1)) / 2, tiedPairs(x), tiedPairs(y)];
  if (pairs <= tiedX || pairs <= tiedY) return null;
  const untied = pairs - tiedX - tiedY + tiedPairs(keys);
  return (untied - 2 * discordant) / Math.sqrt((pairs - tiedX) * (pairs - tiedY));
}
