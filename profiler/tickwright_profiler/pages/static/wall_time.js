// Times of day, always in the viewer's zone.

const DAYS = new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short" });

/** @param {number} value */
const two = (value) => String(value).padStart(2, "0");

/** @param {number} unix */
const dateOf = (unix) => new Date(unix * 1000);

/** @param {number} unix */
export function day(unix) {
  return DAYS.format(dateOf(unix)).replace(",", "");
}

/** @param {number} unix */
export const minute = (unix) => `${two(dateOf(unix).getHours())}:${two(dateOf(unix).getMinutes())}`;

/** @param {number} unix */
export const second = (unix) => `${minute(unix)}:${two(dateOf(unix).getSeconds())}`;

/** @param {number} unix */
export const dayAndSecond = (unix) => `${day(unix)} ${second(unix)}`;

/**
 * The value of a `datetime-local` input.
 * @param {number} unix
 */
export function inputValue(unix) {
  const date = dateOf(unix);
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}T${minute(unix)}`;
}

export const zoneNote = () => `Times are in your zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;

/** @param {number} seconds */
export function timeSpan(seconds) {
  const whole = Math.round(seconds);
  /** @type {[string, number, string, number][]} */
  const units = [["d", 86_400, "h", 3600], ["h", 3600, "min", 60], ["min", 60, "s", 1]];
  for (const [unit, size, smaller, smallerSize] of units) {
    const rest = Math.floor((whole % size) / smallerSize);
    if (whole >= size) return `${Math.floor(whole / size)} ${unit}${rest ? ` ${rest} ${smaller}` : ""}`;
  }
  return `${whole} s`;
}
