// Who this page plays as: what its link says, what its tab remembers, and the tokens that the browser keeps.

/** @import { Entry } from "./messages.js" */
/** @import { JoinOptions } from "./tickwright.js" */
import { read, write } from "./storage.js";

const INSTALL_MARK = "+install:";

/**
 * The options come first, then this tab's last entry if it was made at the same link, then the link.
 *
 * @param {JoinOptions} options
 * @returns {Entry} With an empty name if the player has to be asked.
 */
export function firstEntry(options) {
  const query = new URLSearchParams(location.search);
  const fromLink = { name: query.get("name") ?? "", spectate: query.get("spectate") === "1" };
  const { name, spectate } = read("sessionStorage", ["entry", location.search]) ?? fromLink;
  const password = takePasswordFromLink() ?? read("sessionStorage", ["password"]) ?? "";
  return { name: options.name ?? name, password: options.password ?? password, spectate: options.spectate ?? spectate };
}

/** @returns {string} The name that was last used here, in any tab. */
export function lastName() {
  return read("localStorage", ["name"]) ?? "";
}

/** @param {Entry} entry */
export function rememberEntry({ name, password, spectate }) {
  write("sessionStorage", ["entry", location.search], { name, spectate });
  write("sessionStorage", ["password"], password || null);
  write("localStorage", ["name"], name);
}

export function forgetEntry() {
  write("sessionStorage", ["entry", location.search], null);
}

export function forgetPassword() {
  write("sessionStorage", ["password"], null);
}

/**
 * A spectator has a token of its own, so that watching never takes a player's connection. All tokens at one link
 * name the same install, by which a ban holds under any name.
 *
 * @param {string} world
 * @param {Entry} entry
 * @param {string} [unused] The token to keep if there is none yet.
 * @returns {string}
 */
export function tokenFor(world, { name, spectate }, unused) {
  const key = [spectate ? "spectator" : "player", world, name.trim().toLowerCase()];
  const install = read("localStorage", ["install"]);
  /** @type {string} */
  const token = read("localStorage", key) ?? unused ?? newToken() + INSTALL_MARK + (install ?? newToken());
  // An older token names no install and must stay as it is, so it becomes the install's id.
  write("localStorage", ["install"], install ?? token.split(INSTALL_MARK).at(-1));
  write("localStorage", key, token);
  return token;
}

function newToken() {
  // Unlike randomUUID, this exists over plain HTTP too.
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** It leaves the address, so that it isn't bookmarked or passed on by accident. */
function takePasswordFromLink() {
  const [, encoded] = /^#password=(.*)$/s.exec(location.hash) ?? [];
  if (encoded === undefined) return null;
  // A plus or an ampersand stands for itself, and a percent sign too unless it starts an escape.
  const password = new URLSearchParams(`p=${encoded.replace(/[+&]/g, encodeURIComponent)}`).get("p");
  history.replaceState(history.state, "", location.pathname + location.search);
  write("sessionStorage", ["password"], password);
  return password;
}
