// Numbers that are read down a column. The twin of `amounts` in analysis/names.py.
import { amount, fixed, signed as signedAmount } from "../dom.js";

/**
 * How many decimals a column has: enough for three figures of its largest value, and none if all are whole.
 * Null if that value is so tiny or huge that it needs an exponent.
 * @param {ArrayLike<number>} values
 */
function decimalsOf(values) {
  const known = Array.from(values).filter(Number.isFinite);
  const largest = known.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  if (largest >= 1e9 || (largest >= 1e-12 && largest < 1e-4)) return null;
  if (largest >= 1000 || known.every((value) => Math.abs(value - Math.round(value)) < 1e-12)) return 0;
  return largest >= 100 ? 1 : Math.max(2, 2 - Math.floor(Math.log10(largest)));
}

/**
 * A function that writes any one number as the column of `values` is written.
 * @param {ArrayLike<number>} values
 * @param {{ signed?: boolean }} [options] `signed` puts a plus before what is shown as more than 0.
 * @returns {(value: number) => string}
 */
export function columnFormat(values, { signed = false } = {}) {
  const decimals = decimalsOf(values);
  if (decimals === null) return signed ? signedAmount : amount;
  return (value) => {
    if (!Number.isFinite(value)) return "–";
    const text = fixed(value, decimals);
    return signed && value > 0 && /[1-9]/.test(text) ? `+${text}` : text;
  };
}

/**
 * A table's column, with the same decimals throughout.
 * @param {ArrayLike<number>} values
 * @param {{ signed?: boolean }} [options]
 */
export const amounts = (values, options) => Array.from(values, columnFormat(values, options));
