// The panels' keys in the address's fragment, so that a reload or a link brings the same tabs and selection back.

/**
 * @typedef {object} Place The analyzer's keys.
 * @property {string[]} tabs The titles of the tabs that the user opened.
 * @property {string[]} closed The titles of the mods' tabs that the user closed.
 * @property {string} entry
 * @property {string} row The label of the row that the user chose, or "".
 * @property {string} sort
 */

export const FIRST_ENTRY = "Tick";
export const FIRST_SORT = "average_ms";
const MAX_TABS = 64;

const fragment = () => new URLSearchParams(location.hash.slice(1));

/**
 * @param {URLSearchParams} keys
 * @param {"replaceState" | "pushState"} how
 */
function writeFragment(keys, how = "replaceState") {
  const text = String(keys);
  if (text === String(fragment())) return;
  history[how](history.state, "", location.pathname + location.search + (text && `#${text}`));
}

/** @param {string} key */
export const readKey = (key) => fragment().get(key);

/**
 * @param {string} key
 * @param {string | null} value
 * @param {"replaceState" | "pushState"} [how] With "pushState", the back button undoes it.
 */
export function writeKey(key, value, how) {
  const keys = fragment();
  if (value === null) keys.delete(key);
  else keys.set(key, value);
  writeFragment(keys, how);
}

/** A fragment never leaves the browser, so a link may carry the token there. It doesn't stay in the address. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  writeKey("token", null);
  return token;
}

/** @returns {Place} */
export function readPlace() {
  const keys = fragment();
  /** @param {string} key */
  const all = (key) => [...new Set(keys.getAll(key))].slice(0, MAX_TABS);
  return {
    tabs: all("tab"),
    closed: all("closed"),
    entry: keys.get("entry") || FIRST_ENTRY,
    row: keys.get("row") ?? "",
    sort: keys.get("sort") || FIRST_SORT,
  };
}

/**
 * Other panels' keys stay as they are.
 * @param {Place} place
 */
export function writePlace({ tabs, closed, entry, row, sort }) {
  const keys = fragment();
  /** @type {(value: string, usual: string) => string[]} */
  const unless = (value, usual) => (value === usual ? [] : [value]);
  const selection = { entry: unless(entry, FIRST_ENTRY), row: unless(row, ""), sort: unless(sort, FIRST_SORT) };
  for (const [key, values] of Object.entries({ tab: tabs, closed, ...selection })) {
    if (JSON.stringify(keys.getAll(key)) === JSON.stringify(values)) continue;
    keys.delete(key);
    for (const value of values) keys.append(key, value);
  }
  writeFragment(keys);
}
