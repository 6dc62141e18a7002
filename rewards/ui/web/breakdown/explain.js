// The twin of rewards/analysis/explain.py, for use during a drag.
import { TOLERANCE } from "../ranking.js";

/**
 * The indices of the largest sizes until they exceed `target`; all that are positive if they only reach it.
 * @param {number[]} sizes
 * @param {number} target
 */
function fewest(sizes, target) {
  const chosen = [];
  let total = 0;
  for (const at of [...sizes.keys()].sort((a, b) => sizes[b] - sizes[a])) {
    if (total > target + TOLERANCE || sizes[at] <= TOLERANCE) break;
    chosen.push(at);
    total += sizes[at];
  }
  return chosen;
}

/**
 * The minimal sufficient explanation, from the winner's lead in each term.
 * @param {number[]} differences
 * @returns {{ reasons: number[], against: number[] }} The fewest terms that outweigh everything against the winner,
 *   and the fewest against it that make all of those necessary.
 */
export function explain(differences) {
  const losses = differences.map((value) => -value);
  const reasons = fewest(
    differences,
    losses.reduce((sum, loss) => (loss > TOLERANCE ? sum + loss : sum), 0),
  );
  const allButLast = reasons.slice(0, -1).reduce((sum, at) => sum + differences[at], 0);
  return { reasons, against: fewest(losses, allButLast) };
}
