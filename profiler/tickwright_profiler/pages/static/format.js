/** @param {number} value */
const threeDigits = (value) => value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);

/** @param {number} value */
export const count = (value) => Math.round(value).toLocaleString("en");

/** @param {number} share */
export const percent = (share) => `${(share * 100).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;

/** @param {number} ms */
export function duration(ms) {
  if (!ms) return "0";
  if (ms >= 1000) return `${threeDigits(ms / 1000)} s`;
  return ms >= 1 ? `${threeDigits(ms)} ms` : `${threeDigits(ms * 1000)} µs`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes >= 1e6) return `${threeDigits(bytes / 1e6)} MB`;
  return bytes >= 1000 ? `${threeDigits(bytes / 1000)} kB` : `${Math.round(bytes)} B`;
}
