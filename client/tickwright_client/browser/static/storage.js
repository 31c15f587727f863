// What the browser keeps for the game at this link.

/** The game's link, to which the server's addresses are relative. */
export const ROOT = new URL("../../", import.meta.url);

/** @param {string[]} key */
function storageKey(key) {
  return JSON.stringify(["tickwright", ROOT.pathname, ...key]);
}

/**
 * @param {"localStorage" | "sessionStorage"} storage
 * @param {string[]} key
 */
export function read(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(storageKey(key)) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {"localStorage" | "sessionStorage"} storage
 * @param {string[]} key
 * @param {unknown} value Null removes it.
 */
export function write(storage, key, value) {
  try {
    if (value === null) window[storage].removeItem(storageKey(key));
    else window[storage].setItem(storageKey(key), JSON.stringify(value));
  } catch {
    // Where storage is blocked or full, an identity lasts as long as the page.
  }
}
